find_package(GTest REQUIRED)
include(GoogleTest)

set(ISOGRAD_SHARED_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Public reference data; the tests that read it skip when it is absent")

add_library(isograd_test_main STATIC support/main.cpp)
isograd_compile_options(isograd_test_main)
target_link_libraries(isograd_test_main PUBLIC isograd::isograd GTest::gtest)
target_include_directories(isograd_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(isograd_test_main PUBLIC
  ISOGRAD_DATA="${PROJECT_SOURCE_DIR}/data"
  ISOGRAD_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples"
  ISOGRAD_SHARED_DATA="${ISOGRAD_SHARED_DATA}")
target_compile_options(isograd_test_main PRIVATE -O0)
isograd_precompile_headers(isograd_test_main <filesystem> <fstream> <random> <gtest/gtest.h>)

# Builds the program <layer>_tests from the given sources.
function(isograd_add_tests layer)
  add_executable(${layer}_tests ${ARGN})
  isograd_compile_options(${layer}_tests)
  # The work is in the library; optimising the tests as well would only lengthen the build.
  target_compile_options(${layer}_tests PRIVATE -O0)
  target_link_libraries(${layer}_tests PRIVATE isograd_test_main)
  if(ISOGRAD_QUICK_BUILD)
    target_precompile_headers(${layer}_tests REUSE_FROM isograd_test_main)
    # As for the library that made the header; a program's default is -fPIE.
    set_target_properties(${layer}_tests PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${layer}_tests PRIVATE -fPIC)
  endif()
  gtest_discover_tests(${layer}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

foreach(layer IN ITEMS kernels runtime data derivative optimize regression faults structure)
  add_subdirectory(${layer})
endforeach()
if(TARGET isograd_io)
  add_subdirectory(io)
endif()
if(TARGET isograd_measure)
  add_subdirectory(measure)
endif()
if(TARGET isograd_program)
  add_subdirectory(cli)
endif()
if(TARGET isograd_mpi)
  add_subdirectory(mpi)
endif()

# Runs an example, whose output must match `expected`.
function(isograd_test_example name expected)
  if(TARGET example_${name})
    add_test(NAME Example.${name} COMMAND example_${name})
    set_tests_properties(Example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${expected}\n$")
  endif()
endfunction()

isograd_test_example(arrays "y = 1.99 x \\+ 1.05\nMSE 0.0214, and at zero 57.2, .* -50.08")
isograd_test_example(eigen "coefficients +2 +-1 +0.5\nintercept 3")
isograd_test_example(function "slope -215.6, .*\nconverged at \\(1.0000, 1.0000\\).*")
isograd_test_example(curve "amplitude 5.0.*\nrate 0.70.*")
