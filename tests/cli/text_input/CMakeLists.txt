target_sources(cli_tests PRIVATE
  cell_values_test.cpp
  sample_files_test.cpp
  summary_rows_test.cpp
  table_structure_test.cpp)
