find_package(GTest REQUIRED)
include(GoogleTest)

add_custom_target(tests)

# The test program `name`_tests is made of the folder `name`, and uses the libraries that follow.
function(add_folder_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE GTest::gmock_main ${ARGN})
  target_compile_definitions(${name}_tests PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${CMAKE_BINARY_DIR}")
  # Tests take longer to optimise than to run.
  target_compile_options(${name}_tests PRIVATE -O0)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name} TIMEOUT 300)
  add_dependencies(tests ${name}_tests)
endfunction()

add_folder_tests(session session trace)
add_folder_tests(recording recording)

find_package(benchmark REQUIRED)
add_executable(engine_bench bench/engine_bench.cc)
target_link_libraries(engine_bench PRIVATE session trace benchmark::benchmark)

add_folder_tests(unit report trace)

# Links with clang only; test/fuzz/run builds it.
add_executable(fuzzer fuzz/fuzzer.cc)
target_link_libraries(fuzzer PRIVATE report trace)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

file(GLOB verify_systems CONFIGURE_DEPENDS verify/systems/*.erl ../erlang_shim/demo/locker*.erl)
add_custom_command(
  OUTPUT ${CMAKE_BINARY_DIR}/verify_systems/probe.beam
  COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_BINARY_DIR}/verify_systems
  COMMAND ${ERLC} +debug_info -o ${CMAKE_BINARY_DIR}/verify_systems ${verify_systems}
  DEPENDS ${verify_systems}
  VERBATIM)
add_custom_target(verify_systems DEPENDS ${CMAKE_BINARY_DIR}/verify_systems/probe.beam)
add_folder_tests(verify absl::strings nlohmann_json::nlohmann_json)
add_dependencies(verify_tests monitor_cnode verify_systems)
