find_program(ERL erl REQUIRED)
find_program(ERLC erlc REQUIRED)

# The front end and the translated stand-ins are part of the binary.
set(generated ${CMAKE_BINARY_DIR}/generated/verify)
file(GLOB erlang_sources CONFIGURE_DEPENDS erlang/*.erl)
file(GLOB stand_ins CONFIGURE_DEPENDS erlang/mcn_otp_*.erl erlang/mcn_runtime.erl)
list(TRANSFORM stand_ins REPLACE ".*/(.*)\\.erl$" "${generated}/\\1.beam")
add_custom_command(
  OUTPUT ${generated}/bundle.cc
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND ${ERLC} +debug_info +deterministic +warn_missing_spec_all $<$<BOOL:${MONITOR_CNODE_WERROR}>:-Werror>
          -o ${generated} ${erlang_sources}
  COMMAND ${ERL} -boot no_dot_erlang -noshell -pa ${generated} -run mcn_front bundle ${generated}/bundle.cc ${stand_ins}
  DEPENDS ${erlang_sources}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(verify_bundle STATIC ${generated}/bundle.cc)
target_link_libraries(verify_bundle PRIVATE term)
target_compile_options(verify_bundle PRIVATE -Wno-overlength-strings)
set_target_properties(verify_bundle PROPERTIES UNITY_BUILD OFF)

add_folder_library(interpreter compile verify_bundle)
add_folder_library(model interpreter engine)
add_folder_library(search model report trace)
