isograd_add_tests(curve accuracy_test.cpp honesty_test.cpp restart_test.cpp runs_test.cpp)
