isograd_add_tests(kernels gradient_test.cpp)
