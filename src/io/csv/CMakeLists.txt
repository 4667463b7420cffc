target_sources(isograd_io PRIVATE
  cell_error.cpp
  column_statistics.cpp
  date.cpp
  footer.cpp
  missing_markers.cpp
  numeric_header.cpp
  row_sample.cpp
  stray_quotes.cpp
  summary_match.cpp
  summary_rows.cpp
  unicode.cpp)
