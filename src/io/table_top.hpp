#pragma once

#include <cstddef>

#include "io/outline.hpp"

namespace isograd::io {

struct TableTop {
  const Line* header = nullptr;
  // The first of the outline's lines that is not above the rows.
  std::size_t first_row = 0;
  // Whether the header lacks a cell above the row labels, as R writes it.
  bool short_header = false;
  // Whether the line at `first_row` holds units.
  bool has_units = false;
  // Whether numbers were taken for names without ReadOptions::header.
  bool has_numeric_names = false;
};

// Throws DataError if the first lines can be read in two ways and the options do not settle it.
TableTop find_table_top(const InputFile& file, const Head& head, const Outline& outline,
                        const ReadOptions& options);

}  // namespace isograd::io
