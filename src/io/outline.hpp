#pragma once

#include <cstddef>
#include <vector>

#include <isograd/io/reader.hpp>

#include "io/cell.hpp"
#include "io/record.hpp"
#include "io/text_format.hpp"

namespace isograd::io {

// One of the first records of a file that is not blank.
struct Line {
  const char* begin = nullptr;
  const char* end = nullptr;
  // For a comment, those of the text after its mark. None if its quotes are wrong.
  std::vector<Cell> cells;
  std::vector<Kind> kinds;
  // Cells that are not empty; and that are numbers, formatted or not.
  std::size_t filled = 0;
  std::size_t numbers = 0;
  bool comment = false;
  bool after_blank = false;
};

// The first records of a file, split at one delimiter.
struct Outline {
  char delimiter = ',';
  std::vector<Line> lines;
  // The start of the text that they come from.
  const char* begin = nullptr;
  // The usual number of cells in a row, and how many of those are ever filled.
  std::size_t cell_count = 0;
  std::size_t width = 0;

  bool fits(const Line& line) const {
    return line.cells.size() >= width && extent(line.cells) <= cell_count;
  }
};

// The first few hundred of them. Of a run of comments only the last is kept, since only it can be a
// header.
std::vector<Line> split_lines(const char* next, const char* end, char delimiter,
                              const ReadOptions& options);

// With the delimiter given, or else the one that makes the best table. Refers to `head`'s text.
Outline outline(const InputFile& file, const Head& head, const ReadOptions& options);

}  // namespace isograd::io
