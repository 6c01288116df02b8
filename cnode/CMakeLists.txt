add_folder_library(link term erl_interface absl::statusor absl::flat_hash_map)
target_compile_definitions(link PUBLIC ASIO_NO_DEPRECATED)
add_folder_library(session link report shim_code)
add_folder_library(output report absl::statusor Threads::Threads)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
add_folder_library(recording session output trace PkgConfig::ZSTD)
add_folder_library(cli recording search CLI11::CLI11 absl::time)
target_compile_definitions(cli PRIVATE MONITOR_CNODE_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to compile, and nothing that uses it is hot.
set_source_files_properties(cli/options.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)

add_executable(monitor_cnode main.cc)
target_link_libraries(monitor_cnode PRIVATE cli)
