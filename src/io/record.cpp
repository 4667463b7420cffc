#include "io/record.hpp"

#include <cstring>

#include <isograd/io/reader.hpp>

#include "io/cell.hpp"

namespace isograd::io {

std::string_view Cell::value(std::string& spare) const {
  if (!quoted || (!multiline && !text.contains('"'))) {
    return text;
  }
  spare.clear();
  for (std::size_t index = 0; index < text.size(); ++index) {
    spare += text[index] == '\r' ? '\n' : text[index];
    index += text[index] == '"' || text.substr(index, 2) == "\r\n";
  }
  return spare;
}

Ending scan_cell(const char*& next, const char* end, char delimiter, bool quotes, Cell& cell) {
  const char* first = skip_padding(next, delimiter);
  if (*first != '"' || !quotes) {
    const char tab = delimiter == ' ' ? '\t' : delimiter;
    next = first;
    while (*next != delimiter && *next != tab && !is_line_end(*next)) {
      ++next;
    }
    cell = {{first, next}, false};
    // Only blanks and bytes outside ASCII can be padding.
    if (next != first &&
        (static_cast<signed char>(*first) <= ' ' || static_cast<signed char>(next[-1]) <= ' ')) {
      cell.text = trim(cell.text);
    }
    return finish_cell(next, delimiter);
  }
  next = first;
  bool multiline = false;
  do {
    // The search also stops at a zero byte, and at the latest at the line end that ends the text.
    for (++next; *(next += std::strcspn(next, "\"\r\n")) != '"'; ++next) {
      multiline |= is_line_end(*next);
      if (next + 1 >= end) {
        return Ending::cut;
      }
    }
  } while (*++next == '"');
  cell = {trim({first + 1, next - 1}), true, multiline};
  return finish_cell(next, delimiter);
}

Ending split_record(const char*& next, const char* end, char delimiter, bool quotes,
                    std::vector<Cell>& cells) {
  cells.clear();
  Ending ending = Ending::delimiter;
  while (ending == Ending::delimiter) {
    ending = scan_cell(next, end, delimiter, quotes, cells.emplace_back());
    if (cells.size() > max_columns) {
      return Ending::fault;
    }
  }
  return ending;
}

std::size_t extent(const std::vector<Cell>& cells) {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].text.empty()) {
    --count;
  }
  return count;
}

bool is_plain_comment(std::string_view line) {
  return line.starts_with("# ") || line.starts_with("##") || line.starts_with("```");
}

}  // namespace isograd::io
