#include "io/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "io/csv/footer.hpp"
#include "io/csv/stray_quotes.hpp"
#include "io/table_top.hpp"

namespace isograd::io {
namespace {

std::vector<std::string> names_of(const InputFile& file, const Line& header, bool short_header) {
  std::vector<std::string> names(short_header ? 1 : 0);
  std::string spare;
  for (const Cell& cell : header.cells) {
    require_utf8(file, cell.text);
    names.emplace_back(cell.value(spare));
  }
  if (header.comment && names[0].starts_with("of ")) {
    names[0].insert(0, "# ");
  }
  // What pandas calls an index that it has read back as a column.
  if (names[0] == "Unnamed: 0") {
    names[0].clear();
  }
  return names;
}

// "---|---", as under the header of a printed table.
bool is_rule(const Line& line) {
  const std::string_view text(line.begin, find_line_end(line.begin));
  return text.find_first_not_of("-=+|: \t") == text.npos &&
         (text.find("--") != text.npos || text.find("==") != text.npos);
}

bool has_text_first_column(std::span<const Line> rows) {
  const auto count_rows = [&](bool (*predicate)(Kind)) {
    return std::ranges::count_if(rows, [&](const Line& line) {
      return !line.comment && !line.kinds.empty() && predicate(line.kinds[0]);
    });
  };
  return count_rows([](Kind kind) { return kind == Kind::word; }) >= count_rows(is_number) &&
         count_rows([](Kind kind) { return kind == Kind::date; }) == 0;
}

bool is_double_spaced(const std::vector<Line>& lines) {
  return lines.size() > 2 && std::ranges::all_of(std::span(lines).subspan(1), &Line::after_blank);
}

}  // namespace

Layout::Record Layout::read_record(const char*& next, const char* end,
                                   std::vector<Cell>& cells) const {
  if (is_plain_comment({next, end})) {
    return read_comment(next, cells);
  }
  const char* cursor = next;
  const Ending ending = split_record(cursor, end, delimiter, quotes != false, cells);
  const std::size_t width = columns.size();
  const std::size_t filled = extent(cells);
  // In a single column, "" is how a missing value is told from a blank line.
  if (ending == Ending::line && filled == 0 && !(width == 1 && cells[0].quoted)) {
    next = cursor;
    const bool is_row = cells.size() > 1 ? cells.size() >= width : blank_lines_are_rows;
    return is_row ? Record::empty_row : Record::blank;
  }
  if (ending == Ending::line && cells.size() >= width && filled <= width) {
    if (!quotes && has_stray_quotes(cells, delimiter)) {
      throw Fault{next,
                  ": a quotation mark opens a cell that spans what look like complete rows; give "
                  "--quotes no if quotation marks are ordinary characters, or --quotes yes if "
                  "that is one cell"};
    }
    next = cursor;
    return Record::row;
  }
  if (ending == Ending::cut) {
    return Record::cut;
  }
  if (*next == '#' && !is_missing(cells[0].text)) {
    next = past_line_end(find_line_end(next));
    return Record::comment;
  }
  if (ending == Ending::fault && cells.size() <= max_columns) {
    throw Fault{next, fmt::format(", column {}: text follows a closing quotation mark; inside "
                                  "quotes, write one as two, or give --quotes no",
                                  cells.size())};
  }
  const std::size_t found = cells.size() < width ? cells.size() : filled;
  const bool multiline = std::ranges::any_of(cells, &Cell::multiline);
  throw Fault{
      next,
      fmt::format(
          ": {} has {} cell{}, not {} like the other rows{}", show({next, find_line_end(next)}),
          found, found == 1 ? "" : "s", width,
          multiline ? "; if its quotation mark is an ordinary character, give --quotes no" : "")};
}

Layout::Record Layout::read_comment(const char*& next, std::vector<Cell>& cells) const {
  const char* const mark = std::exchange(next, past_line_end(find_line_end(next)));
  const char* cursor = mark + 1;
  const auto holds_number = [](const Cell& cell) { return is_number(classify(cell.text)); };
  if (split_record(cursor, next, delimiter, quotes != false, cells) != Ending::line ||
      cells.size() < columns.size() || extent(cells) > columns.size() ||
      std::ranges::none_of(cells, holds_number)) {
    return Record::comment;
  }
  // A row that was commented out would have text in the column of labels.
  if (!has_row_labels || cells[0].quoted || !holds_number(cells[0]) ||
      std::ranges::none_of(std::span(cells).subspan(1), holds_number)) {
    return Record::commented_row;
  }
  cells[0].text = {mark, cells[0].text.data() + cells[0].text.size()};
  return Record::row;
}

Layout find_layout(const InputFile& file, const Head& head, const TextRange& range,
                   const ReadOptions& options) {
  const Outline table = outline(file, head, options);
  const std::vector<Line>& lines = table.lines;
  if (table.cell_count > max_columns) {
    throw DataError(
        fmt::format("{} has more than the limit of {} columns", file.name(), max_columns));
  }
  if (table.width == 0) {
    const auto broken =
        std::find_if(lines.begin(), lines.end(), [](const Line& line) { return !line.comment; });
    throw DataError(
        broken == lines.end()
            ? file.name() + " is empty"
            : file.place(head.offset_of(broken->begin)) +
                  ": a quotation mark is not closed, or text follows one; see --quotes");
  }
  const auto [header, first_row, short_header, has_units, has_numeric_names] =
      find_table_top(file, head, table, options);
  if (header == nullptr && first_row == lines.size()) {
    throw DataError(file.name() + " has no rows");
  }

  Layout layout{table.delimiter, {}, range, {}, MissingMarkers(options.na_values), options.quotes};
  std::vector<std::string> names;
  if (header != nullptr) {
    names = names_of(file, *header, short_header);
  }
  names.resize(std::max(table.width, header != nullptr ? extent(header->cells) : 0));
  layout.columns = Columns(file.name(), std::move(names), header != nullptr);

  const auto is_title = [](const Line& line) { return !line.comment && *line.begin != '#'; };
  const Line* top = header != nullptr ? header : &lines[first_row];
  if (const auto titles = std::count_if(lines.data(), top, is_title)) {
    layout.notices.push_back(fmt::format("{} {} above the table {} left out", titles,
                                         titles == 1 ? "line" : "lines",
                                         titles == 1 ? "is" : "are"));
  }
  if (has_numeric_names) {
    layout.notices.push_back(
        fmt::format("{} is read as column names; if it is a row, give --header no",
                    show(single_spaced({top->begin, top->end}))));
  }
  layout.has_row_labels = has_text_first_column(std::span(lines).subspan(first_row));
  layout.blank_lines_are_rows = layout.columns.size() == 1 && !is_double_spaced(lines);
  const char* begin = header != nullptr ? header->end : top->begin;
  if (header == nullptr && std::all_of(lines.data(), top, std::mem_fn(&Line::comment))) {
    // The outline omits empty rows and most comments, and read_record() has to see them.
    begin = table.begin;
  } else if (has_units) {
    const Line& units = lines[first_row];
    layout.notices.push_back("the row below the header is left out: it holds units, " +
                             show(single_spaced({units.begin, units.end})));
    begin = lines[first_row].end;
  } else if (header != nullptr && first_row < lines.size() && is_rule(lines[first_row])) {
    begin = lines[first_row].end;
  }
  layout.range.begin = std::min(range.end, head.offset_of(begin));
  layout.range.line_bytes = lines.back().end - lines.back().begin;
  leave_out_footer(file, head, table, options, layout);
  return layout;
}

}  // namespace isograd::io
