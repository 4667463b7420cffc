#pragma once

#include <string_view>

namespace isograd::fuzz {

struct TableFormat {
  // Precedes the input, so that the reader selects this format's parser.
  std::string_view prefix;
  // Whether the chunk size may decide if an input is accepted.
  bool acceptance_depends_on_chunks = false;
};

// Any bytes must give a table or an isograd::Error, and the same table however they are read. The
// last two bytes of `input` select the ReadOptions.
void check_table_reader(const TableFormat& format, std::string_view input);

}  // namespace isograd::fuzz
