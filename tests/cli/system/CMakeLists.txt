target_sources(cli_tests PRIVATE output_test.cpp thread_limit_test.cpp)
