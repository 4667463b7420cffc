#include "io/csv/stray_quotes.hpp"

#include <string>

#include "io/cell.hpp"

namespace isograd::io {
namespace {

// The text between the quotation marks of a quoted cell, untrimmed.
std::string_view get_quoted_text(const Cell& cell) {
  const char* begin = cell.text.data();
  const char* end = begin + cell.text.size();
  while (begin[-1] != '"') {
    --begin;
  }
  while (*end != '"') {
    ++end;
  }
  return {begin, end};
}

// Whether the cell at `index` starts with the rest of one row and ends with the start of another,
// and those two rows have a number in the same column.
bool joins_rows(const std::vector<Cell>& cells, std::size_t index, char delimiter) {
  const std::string_view text = get_quoted_text(cells[index]);
  const std::string first_line =
      '"' + std::string(text.substr(0, text.find_first_of("\r\n"))) + '\n';
  const std::string last_line = std::string(text.substr(text.find_last_of("\r\n") + 1)) + "\"\n";
  const auto split = [&](const std::string& line) {
    std::vector<Cell> parts;
    const char* next = line.data();
    split_record(next, next + line.size(), delimiter, false, parts);
    return parts;
  };
  const std::vector<Cell> first_row_end = split(first_line);
  const std::vector<Cell> last_row_start = split(last_line);
  if (first_row_end.size() != cells.size() - index || last_row_start.size() != index + 1) {
    return false;
  }
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const Cell& other = column < index ? last_row_start[column] : first_row_end[column - index];
    if (is_number(classify(cells[column].text)) && is_number(classify(other.text))) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool has_stray_quotes(const std::vector<Cell>& cells, char delimiter) {
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (cells[index].multiline && joins_rows(cells, index, delimiter)) {
      return true;
    }
  }
  return false;
}

}  // namespace isograd::io
