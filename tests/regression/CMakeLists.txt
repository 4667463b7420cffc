isograd_add_tests(regression
  bits_test.cpp degenerate_data_test.cpp descent_test.cpp exact_test.cpp models_test.cpp
  wide_penalty_test.cpp)
add_subdirectory(curve)
