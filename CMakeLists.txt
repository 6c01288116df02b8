cmake_minimum_required(VERSION 3.25)
project(monitor_cnode VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
# Each library is one translation unit: that builds and lints several times faster, and inlines across files.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(MONITOR_CNODE_WERROR "Treat warnings as errors" OFF)
option(MONITOR_CNODE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
                    $<$<BOOL:${MONITOR_CNODE_WERROR}>:-Werror>)
# A Term is two words, written one at a time. Copying them as one vector stalls on those writes.
add_compile_options(-fno-tree-slp-vectorize)
if(MONITOR_CNODE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GMP REQUIRED IMPORTED_TARGET gmpxx)

# The library `name` is made of the folder `name`, and uses the libraries that follow.
function(add_folder_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

include(cmake/erlang.cmake)
add_subdirectory(monitor)
add_subdirectory(cnode)
include(cmake/packaging.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(test EXCLUDE_FROM_ALL)
endif()
