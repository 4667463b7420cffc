isograd_add_tests(optimize
  asymptote_test.cpp cases_test.cpp descent_test.cpp minimize_test.cpp rules_test.cpp)
