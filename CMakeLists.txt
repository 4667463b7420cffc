cmake_minimum_required(VERSION 4.4)
project(isograd VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Fast, bit-reproducible MSE gradients, derivatives and descent")

if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
   AND NOT (CMAKE_CXX_COMPILER_ID MATCHES "Clang"
            AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR
    "isograd needs GCC 16 or later, or Clang 22 or later, but the compiler is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Remove the build directory and name "
    "another in CXX, such as CXX=g++-16.")
endif()

option(ISOGRAD_BUILD_IO "Build the file readers and writers" ${PROJECT_IS_TOP_LEVEL})
option(ISOGRAD_BUILD_PROGRAM "Build the isograd program" ${PROJECT_IS_TOP_LEVEL})
option(ISOGRAD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ISOGRAD_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(ISOGRAD_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(ISOGRAD_INSTALL "Make the install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(ISOGRAD_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(ISOGRAD_QUICK_BUILD "Shorten a build from scratch, at the cost of longer rebuilds" OFF)
set(ISOGRAD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(ISOGRAD_UNSANITIZED "" CACHE STRING "Instruction sets whose kernels the sanitizers leave out")

# MPI's own C++ bindings are not used.
set(MPI_CXX_SKIP_MPICXX ON)
set(ISOGRAD_MPI_DEFAULT OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED ISOGRAD_BUILD_MPI)
  find_package(MPI QUIET COMPONENTS CXX)
  set(ISOGRAD_MPI_DEFAULT ${MPI_FOUND})
endif()
option(ISOGRAD_BUILD_MPI "Build isograd::mpi and the isograd-mpi program" ${ISOGRAD_MPI_DEFAULT})
if(ISOGRAD_BUILD_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# There are no modules, and scanning for them would preprocess every file twice.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/CompileOptions.cmake)

add_subdirectory(src)

if(ISOGRAD_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()

if(ISOGRAD_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()

if(ISOGRAD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(ISOGRAD_INSTALL)
  include(cmake/Install.cmake)
endif()
