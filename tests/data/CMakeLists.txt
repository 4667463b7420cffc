isograd_add_tests(data data_test.cpp)
