#include "io/outline.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "io/csv/missing_markers.hpp"

namespace isograd::io {
namespace {

constexpr std::size_t most_lines = 256;

Outline outline_with(std::string_view text, char delimiter, const ReadOptions& options) {
  Outline result{delimiter, split_lines(text.data(), text.data() + text.size(), delimiter, options),
                 text.data()};
  // Rows with numbers outvote titles and notes.
  std::map<std::size_t, std::pair<std::size_t, std::size_t>> votes;
  std::pair<std::size_t, std::size_t> most;
  for (const Line& line : result.lines) {
    if (!line.comment && !line.cells.empty()) {
      auto& vote = votes[line.cells.size()];
      vote = {vote.first + (line.numbers > 0), vote.second + line.filled};
      if (vote > most) {
        most = vote;
        result.cell_count = line.cells.size();
      }
    }
  }
  for (const Line& line : result.lines) {
    if (!line.comment && line.cells.size() == result.cell_count) {
      result.width = std::max(result.width, extent(line.cells));
    }
  }
  return result;
}

// A sign of the wrong delimiter: "5 2" in "1,5 2,5", or "5;2" in "1,5;2,5".
bool is_list_of_numbers(const Cell& cell, Kind kind) {
  return !cell.quoted && !is_number(kind) && kind != Kind::date &&
         cell.text.find_first_not_of("0123456789.,+-eE \t;|") == std::string_view::npos &&
         cell.text.find_first_of(" \t;|") != std::string_view::npos &&
         std::any_of(cell.text.begin(), cell.text.end(), is_digit);
}

// Whether every row, but for a header, is all numbers.
bool is_all_numbers(const Outline& outline) {
  return std::all_of(outline.lines.begin(), outline.lines.end(), [&](const Line& line) {
    return line.comment || line.numbers == 0 ||
           (outline.fits(line) && std::all_of(line.kinds.begin(), line.kinds.end(), is_number));
  });
}

// Greater is better: it has numbers, even rows, a header, no lists in cells, and more numbers.
// Nothing if it makes no table.
using Score = std::optional<std::tuple<bool, bool, bool, bool, std::size_t>>;

Score score(const Outline& outline) {
  std::size_t rows = 0;
  std::size_t misfits = 0;
  std::size_t numbers = 0;
  std::size_t lists = 0;
  bool header = false;
  for (const Line& line : outline.lines) {
    if (line.comment || !outline.fits(line)) {
      misfits += !line.comment && rows > 0;
      continue;
    }
    header |= numbers == 0 && line.numbers == 0 && line.filled > 1;
    ++rows;
    numbers += std::count_if(line.kinds.begin(), line.kinds.end(), is_number);
    for (std::size_t column = 0; column < line.cells.size(); ++column) {
      lists += is_list_of_numbers(line.cells[column], line.kinds[column]);
    }
  }
  // Spaces also part the words of dates and names, so they must win on other grounds than a count.
  const bool spaces = outline.delimiter == ' ';
  if (outline.cell_count < 2 || (spaces && numbers == 0)) {
    return std::nullopt;
  }
  return std::tuple(numbers > 0, misfits * 4 <= rows,
                    header && (!spaces || is_all_numbers(outline)), lists * 2 < rows,
                    spaces ? 0 : numbers);
}

}  // namespace

std::vector<Line> split_lines(const char* next, const char* end, char delimiter,
                              const ReadOptions& options) {
  const MissingMarkers markers(options.na_values);
  std::vector<Line> lines;
  bool after_blank = false;
  while (next < end && lines.size() < most_lines) {
    Line line{next, past_line_end(find_line_end(next)), {}, {}};
    line.comment = is_plain_comment({next, line.end});
    const char* cursor = next + (line.comment ? 1 : 0);
    const Ending ending = split_record(cursor, line.comment ? line.end : end, delimiter,
                                       options.quotes != false, line.cells);
    if (ending == Ending::line) {
      line.end = cursor;
    } else if (line.cells.size() <= max_columns) {
      line.cells.clear();
    }
    next = line.end;
    if (ending == Ending::line && extent(line.cells) == 0) {
      after_blank = true;
      continue;
    }
    for (const Cell& cell : line.cells) {
      line.kinds.push_back(markers.classify(cell.text));
      line.filled += !cell.text.empty();
      line.numbers += is_number(line.kinds.back()) || line.kinds.back() == Kind::formatted;
    }
    line.after_blank = std::exchange(after_blank, false);
    if (line.comment && !lines.empty() && lines.back().comment) {
      lines.pop_back();
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

Outline outline(const InputFile& file, const Head& head, const ReadOptions& options) {
  std::string_view text = head.text;
  std::optional<char> delimiter = options.delimiter;
  // A spreadsheet's note of the delimiter.
  if (text.starts_with("sep=") && text.size() > 5 && is_line_end(text[5]) &&
      std::string_view(",;|\t").contains(text[4])) {
    delimiter = delimiter.value_or(text[4]);
    text.remove_prefix(5);
  }
  if (delimiter) {
    return outline_with(text, *delimiter, options);
  }
  std::optional<Outline> best;
  Score best_score;
  for (const char candidate : {'\t', ';', '|', ',', ' '}) {
    const bool present = text.contains(candidate);
    // Runs of blanks also cover columns lined up with uneven numbers of tabs.
    if (present || (candidate == ' ' && text.contains('\t'))) {
      Outline split = outline_with(text, candidate, options);
      const Score merit = score(split);
      // With decimal commas, bare commas part cells only if quotes show that they do.
      const bool decimal = candidate == options.decimal && !text.contains('"');
      if (merit > best_score && !decimal) {
        best = std::move(split);
        best_score = merit;
      } else if (candidate == ' ' && merit && best && best->delimiter == ',' &&
                 !std::get<2>(*best_score) && is_all_numbers(split) && is_all_numbers(*best) &&
                 !text.contains('"')) {
        // "1,5 200" is 1.5 and 200, or 1 and 5200.
        throw DataError(file.name() + " could be split at commas or at spaces; give --delimiter");
      }
    }
  }
  return best ? std::move(*best) : outline_with(text, options.decimal == ',' ? ';' : ',', options);
}

}  // namespace isograd::io
