isograd_add_tests(derivative scalar_test.cpp vector_test.cpp)
