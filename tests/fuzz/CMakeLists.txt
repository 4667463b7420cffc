# The libFuzzer targets, as a project of their own: docs/building.md shows how to run them.
cmake_minimum_required(VERSION 4.4)
project(isograd_fuzz LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "libFuzzer needs Clang: configure with -DCMAKE_CXX_COMPILER=clang++-22")
endif()

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-gline-tables-only -fsanitize=address,undefined,fuzzer-no-link
                    -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

set(ISOGRAD_BUILD_PROGRAM ON)
set(ISOGRAD_QUICK_BUILD ON)
add_subdirectory(../.. isograd EXCLUDE_FROM_ALL)
# Only the readers loop long enough to repay optimization.
target_compile_options(isograd_io PRIVATE -O1)

# The vector kernels parse nothing and take minutes to compile, so the reference replaces them.
foreach(isa IN ITEMS avx2 avx512 neon)
  if(TARGET isograd_${isa})
    file(CONFIGURE OUTPUT ${isa}.cpp CONTENT [[
#include "kernels/table.hpp"
const isograd::kernels::Table isograd::kernels::${isa}_table = reference_table;
]])
    set_target_properties(isograd_${isa} PROPERTIES
      SOURCES ${CMAKE_CURRENT_BINARY_DIR}/${isa}.cpp
      COMPILE_OPTIONS "")
  endif()
endforeach()

add_library(table_reader STATIC table_reader.cpp)
target_include_directories(table_reader PRIVATE ../../src)
target_compile_options(table_reader PRIVATE -O1)
target_link_libraries(table_reader PUBLIC isograd::io)

# Builds fuzz_<name> from <name>.cpp. Its seed corpus is seeds/<name>.
function(add_fuzz_target name library)
  add_executable(fuzz_${name} ${name}.cpp)
  target_include_directories(fuzz_${name} PRIVATE ../../src)
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=address,undefined,fuzzer)
endfunction()

add_fuzz_target(delimited table_reader)
add_fuzz_target(libsvm table_reader)
add_fuzz_target(npy table_reader)
add_fuzz_target(model isograd::io)
add_fuzz_target(checkpoint isograd::io)
add_fuzz_target(expression isograd_cli)
add_fuzz_target(options isograd_cli)
