target_sources(cli_tests PRIVATE irregular_data_test.cpp)
