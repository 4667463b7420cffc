isograd_add_tests(runtime cgroup_test.cpp engine_test.cpp)
