#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// The grammar of delimited text. All text given to these functions ends in a line end with a
// readable byte after it, so only a search for a closing quote needs a bound. A delimiter of ' '
// stands for runs of spaces and tabs.

namespace isograd::io {

struct Cell {
  // Trimmed, and without its enclosing quotes.
  std::string_view text;
  bool quoted = false;
  // Whether there is a line end between its quotes.
  bool multiline = false;

  // The text with doubled quotes undone and line ends made alike; in `spare` if that changes it.
  std::string_view value(std::string& spare) const;
};

// What follows a cell.
enum class Ending {
  delimiter,
  line,
  // The text ends inside quotes.
  cut,
  // Something else follows a closing quote, or there are too many cells.
  fault
};

inline bool is_line_end(char character) {
  return character == '\n' || character == '\r';
}

inline const char* past_line_end(const char* line_end) {
  return line_end + 1 + (line_end[0] == '\r' && line_end[1] == '\n');
}

inline const char* find_line_end(const char* next) {
  while (!is_line_end(*next)) {
    ++next;
  }
  return next;
}

inline const char* skip_padding(const char* next, char delimiter) {
  while (*next == ' ' || (*next == '\t' && delimiter != '\t')) {
    ++next;
  }
  return next;
}

// Moves from the end of a cell's text to the start of the next cell or line.
inline Ending finish_cell(const char*& next, char delimiter) {
  const char* text_end = next;
  next = skip_padding(next, delimiter);
  if (*next == delimiter) {
    ++next;
    return Ending::delimiter;
  }
  if (is_line_end(*next)) {
    next = past_line_end(next);
    return Ending::line;
  }
  return delimiter == ' ' && next != text_end ? Ending::delimiter : Ending::fault;
}

// Unless `quotes` is set, a quotation mark is an ordinary character.
Ending scan_cell(const char*& next, const char* end, char delimiter, bool quotes, Cell& cell);

// Scans cells up to the first that no delimiter follows.
Ending split_record(const char*& next, const char* end, char delimiter, bool quotes,
                    std::vector<Cell>& cells);

// The number of cells up to the last that is not empty.
std::size_t extent(const std::vector<Cell>& cells);

// Whether a line is a comment whatever its shape: "# ..." or a Markdown code fence.
bool is_plain_comment(std::string_view line);

}  // namespace isograd::io
