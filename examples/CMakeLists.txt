# The examples build as part of isograd, or as a project of their own against an installed copy.
cmake_minimum_required(VERSION 3.22)
project(isograd_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(isograd REQUIRED OPTIONAL_COMPONENTS mpi)
endif()
find_package(Eigen3 QUIET NO_MODULE)

function(add_example name)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE isograd::isograd ${ARGN})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  if(NOT PROJECT_IS_TOP_LEVEL)
    isograd_compile_options(example_${name})
  endif()
endfunction()

add_example(arrays)
add_example(curve)
add_example(function)
if(TARGET Eigen3::Eigen)
  add_example(eigen Eigen3::Eigen)
endif()
