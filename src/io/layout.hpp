#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/chunks.hpp"
#include "io/csv/missing_markers.hpp"
#include "io/record.hpp"
#include "io/request.hpp"
#include "io/text_format.hpp"

namespace isograd::io {

// Where the table lies in a delimited file, and what its columns are called.
struct Layout {
  char delimiter = ',';
  Columns columns;
  // The rows: below the header, and above any totals and notes.
  TextRange range;
  std::vector<std::string> notices;
  MissingMarkers markers = {};
  // As ReadOptions::quotes.
  std::optional<bool> quotes = {};
  // Whether the first column holds text, so that "# 2" in it is a label and not a comment.
  bool has_row_labels = false;
  // Whether an empty line is an empty row, as in one column that is not double-spaced.
  bool blank_lines_are_rows = false;

  enum class Record {
    row,
    // A row whose cells are all empty.
    empty_row,
    blank,
    comment,
    // A comment whose text would be a row.
    commented_row,
    cut
  };

  // Splits the record at `next` and moves past it, unless it is cut. A row, empty or not, has a
  // cell for each column. Throws Fault at one that does not fit the table.
  Record read_record(const char*& next, const char* end, std::vector<Cell>& cells) const;

 private:
  Record read_comment(const char*& next, std::vector<Cell>& cells) const;
};

Layout find_layout(const InputFile& file, const Head& head, const TextRange& range,
                   const ReadOptions& options);

}  // namespace isograd::io
