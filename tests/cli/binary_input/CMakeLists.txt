target_sources(cli_tests PRIVATE
  compressed_input_test.cpp
  converted_weights_test.cpp
  index_base_test.cpp
  point_table_test.cpp)
