find_program(ERL erl REQUIRED)
find_program(ESCRIPT escript REQUIRED)
execute_process(COMMAND ${ERL} -noshell -eval "io:put_chars(code:lib_dir(erl_interface)), halt()."
                OUTPUT_VARIABLE ERL_INTERFACE_DIR COMMAND_ERROR_IS_FATAL ANY)
find_library(EI_LIBRARY ei PATHS ${ERL_INTERFACE_DIR}/lib NO_DEFAULT_PATH REQUIRED)

add_library(erl_interface INTERFACE)
target_include_directories(erl_interface SYSTEM INTERFACE ${ERL_INTERFACE_DIR}/include)
# Without _REENTRANT, ei.h names an erl_errno that the threaded library does not have.
target_compile_definitions(erl_interface INTERFACE _REENTRANT)
target_link_libraries(erl_interface INTERFACE ${EI_LIBRARY} Threads::Threads)

set(SHIM_DIR ${PROJECT_SOURCE_DIR}/erlang_shim)
file(GLOB SHIM_SOURCES CONFIGURE_DEPENDS ${SHIM_DIR}/src/*.erl)
list(FILTER SHIM_SOURCES EXCLUDE REGEX "_receive\\.erl$")
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/generated)
add_custom_command(OUTPUT generated/shim_code.cc
                   COMMAND ${ESCRIPT} ${SHIM_DIR}/embed.escript generated/shim_code.cc ${SHIM_SOURCES}
                   DEPENDS ${SHIM_DIR}/embed.escript ${SHIM_DIR}/src/monitor_cnode.hrl ${SHIM_SOURCES})
add_library(shim_code STATIC ${CMAKE_BINARY_DIR}/generated/shim_code.cc)
set_target_properties(shim_code PROPERTIES UNITY_BUILD OFF)
target_compile_options(shim_code PRIVATE -Wno-overlength-strings)
