#include "io/table_top.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "io/csv/numeric_header.hpp"

namespace isograd::io {
namespace {

std::string_view text_of(const Line& line) {
  return trim({line.begin, find_line_end(line.begin)});
}

// Tells titles, the header and rows apart, by how each line compares with the rows further down.
class HeaderSearch {
 public:
  HeaderSearch(const InputFile& file, const Head& head, const Outline& outline)
      : file_(file), head_(head), outline_(outline), lines_(outline.lines) {
    for (const Line& line : lines_) {
      if (!line.comment && outline.fits(line)) {
        lower_rows_.push_back(&line);
      }
    }
    const auto numeric = std::find_if(lower_rows_.begin(), lower_rows_.end(),
                                      [](const Line* line) { return line->numbers > 0; });
    const auto top = numeric == lower_rows_.end() ? lower_rows_.begin() : numeric;
    lower_rows_.erase(lower_rows_.begin(), top + (lower_rows_.end() - top) / 2);
    for (std::size_t column = 0; column < outline.width; ++column) {
      const std::size_t formatted =
          count_below(column, [](Kind k) { return k == Kind::formatted; });
      const std::size_t numbers = formatted + count_below(column, is_number);
      numeric_.push_back(numbers > 0 && numbers >= count_below(column, is_text));
      formatted_.push_back(formatted > 0);
    }
  }

  TableTop run(const ReadOptions& options) const {
    const std::optional<bool> header = options.header;
    std::size_t row = past_details();
    while (row < lines_.size() && !is_row(lines_[row])) {
      ++row;
    }
    if (const std::optional<std::size_t> names = find_names(row)) {
      return header == false ? TableTop{nullptr, *names} : TableTop{&lines_[*names], *names + 1};
    }
    if (row == lines_.size()) {
      return {nullptr, row};
    }
    // Rows of nothing but missing values and text.
    while (row > 0 && !lines_[row - 1].comment && outline_.fits(lines_[row - 1]) &&
           mostly_filled(lines_[row - 1])) {
      --row;
    }
    if (header != false && row > 0) {
      const Line& above = lines_[row - 1];
      if (above.comment && !lines_[row].after_blank && is_names(above) && !is_fence(above)) {
        return {&above, row};
      }
      if (!above.comment && above.cells.size() + 1 == outline_.width && above.numbers == 0) {
        // Between commas, the extra cell is more likely a part of a number.
        const bool may_be_names = outline_.delimiter != ',' && above.filled > 1 &&
                                  !lines_[row].after_blank && *above.begin != '#';
        if (has_row_labels(row) || (may_be_names && header == true)) {
          return {&above, row, true};
        }
        if (may_be_names) {
          fail(above, fmt::format("has {} cells, but the rows below have {}; give --header yes if "
                                  "their first is a row label, or --header no if it is a title",
                                  above.cells.size(), outline_.width));
        }
      }
    }
    if (header == true) {
      return {&lines_[row], row + 1};
    }
    if (!header) {
      require_no_lost_header(row);
    }
    if (!header && options.numbers_may_be_names && is_numeric_header(row)) {
      return {.header = &lines_[row], .first_row = row + 1, .has_numeric_names = true};
    }
    return {nullptr, row};
  }

  // Whether the line below the header holds units: "(kg),[m]", or "kg,m" above numbers.
  bool is_units_row(const Line& line) const {
    if (line.comment || line.filled == 0 || std::ranges::any_of(line.kinds, is_number)) {
      return false;
    }
    const auto is_bracketed = [](const Cell& cell) {
      const std::string_view text = cell.text;
      return text.empty() || (text.starts_with('(') && text.ends_with(')')) ||
             (text.starts_with('[') && text.ends_with(']'));
    };
    if (line.numbers == 0 && std::ranges::all_of(line.cells, is_bracketed)) {
      return true;
    }
    if (!std::ranges::contains(numeric_, true) || *line.begin == '#') {
      return false;
    }
    // Between blanks, a column that has no unit has no cell.
    if (!outline_.fits(line)) {
      return outline_.delimiter == ' ' && !std::ranges::contains(line.kinds, Kind::missing);
    }
    // A data row with unknown markers has a value in a text column, or one marker throughout.
    bool has_unit = false;
    bool is_uniform = true;
    for (std::size_t column = 0; column < outline_.width; ++column) {
      const Cell& cell = line.cells[column];
      const bool is_marker = line.kinds[column] == Kind::missing && !cell.text.empty();
      if (is_marker || (!numeric_[column] && !is_bracketed(cell))) {
        return false;
      }
      has_unit |= cell.text.find_first_not_of("-.*") != std::string_view::npos;
      is_uniform &= cell.text == line.cells[0].text;
    }
    return has_unit && !is_uniform && compare(line).first == 0;
  }

 private:
  template <class Predicate>
  std::size_t count_below(std::size_t column, Predicate predicate) const {
    return std::count_if(lower_rows_.begin(), lower_rows_.end(),
                         [&](const Line* line) { return predicate(line->kinds[column]); });
  }

  static bool is_fence(const Line& line) { return *line.begin == '`'; }

  bool mostly_filled(const Line& line) const { return 2 * line.filled > outline_.width; }

  // The numbers and the words that a line has in the columns of numbers.
  std::pair<std::size_t, std::size_t> compare(const Line& line) const {
    std::size_t numbers = 0;
    std::size_t words = 0;
    for (std::size_t column = 0; column < outline_.width; ++column) {
      const Kind kind = line.kinds[column];
      if (numeric_[column] && kind != Kind::missing) {
        ++(is_number(kind) || (kind == Kind::formatted && formatted_[column]) ? numbers : words);
      }
    }
    return {numbers, words};
  }

  // A faulty row counts too, so that it is reported and not passed over as a title.
  bool is_row(const Line& line) const {
    if (line.comment) {
      return false;
    }
    const bool fits = outline_.fits(line);
    if (!fits || !mostly_filled(line)) {
      const auto numbers = std::count_if(line.kinds.begin(), line.kinds.end(), is_number);
      if (2 * static_cast<std::size_t>(numbers) > line.filled) {
        return true;
      }
    }
    if (!fits) {
      return false;
    }
    const auto [numbers, words] = compare(line);
    return numbers > 0 && (mostly_filled(line) ? numbers >= words : words == 0) &&
           !is_frame_header(line);
  }

  // Details of an export, such as "Rows,12,,", look like faulty rows. A gap and a header below them
  // show that they are not.
  std::size_t past_details() const {
    const auto is_detail = [](const Line& line) {
      return line.comment || (line.filled <= 2 && !line.kinds.empty() && is_text(line.kinds[0]));
    };
    const auto next = std::find_if_not(lines_.begin(), lines_.end(), is_detail);
    const bool found =
        outline_.width > 2 && next != lines_.end() && next->after_blank && is_names(*next);
    return found ? next - lines_.begin() : 0;
  }

  // ",0,1,2": a data frame with neither row nor column names.
  bool is_frame_header(const Line& line) const {
    return line.cells[0].text.empty() && line.numbers == line.filled && has_column_indices(line) &&
           count_below(0, [](Kind kind) { return kind == Kind::missing; }) == 0;
  }

  bool is_names(const Line& line) const {
    if (!outline_.fits(line)) {
      return false;
    }
    const auto [numbers, words] = compare(line);
    const bool all_text = !std::ranges::contains(numeric_, true);
    const bool indexed = line.cells[0].text.empty() && line.filled + 1 == outline_.width;
    return is_frame_header(line) ||
           ((words > numbers || all_text) && (mostly_filled(line) || indexed));
  }

  // The last line of names above `row`. Of several in a run the first is taken, so that a faulty
  // row is reported, unless it repeats itself or has gaps as a line of group names does.
  std::optional<std::size_t> find_names(std::size_t row) const {
    const auto distinct = [](const Line& line) {
      std::set<std::string_view> names;
      for (const Cell& cell : line.cells) {
        names.insert(cell.text);
      }
      return names.size() - names.count("");
    };
    const bool no_rows = row == lines_.size();
    std::optional<std::size_t> found;
    for (std::size_t index = 0; index < row; ++index) {
      const Line& line = lines_[index];
      if (!line.comment && is_names(line) &&
          (!found || (!no_rows && (line.after_blank || *lines_[*found].begin == '#' ||
                                   distinct(line) > distinct(lines_[*found]))))) {
        found = index;
      }
    }
    return found;
  }

  bool has_row_labels(std::size_t row) const {
    for (std::size_t index = row; index < lines_.size(); ++index) {
      const std::vector<Cell>& cells = lines_[index].cells;
      if (cells.empty() || !cells[0].quoted) {
        return false;
      }
    }
    const std::vector<Cell>& names = lines_[row - 1].cells;
    return std::all_of(names.begin(), names.end(), [](const Cell& cell) { return cell.quoted; });
  }

  // A line right above the rows may be their header, with the rows split wrongly.
  void require_no_lost_header(std::size_t row) const {
    if (row == 0 || lines_[row - 1].comment || *lines_[row - 1].begin == '#' ||
        lines_[row].after_blank || outline_.delimiter == ' ') {
      return;
    }
    const Line& above = lines_[row - 1];
    const auto is_decimal = [](const Line* line) { return is_number(classify(text_of(*line))); };
    if (above.cells.size() == 1 && outline_.width == 2 &&
        std::all_of(lower_rows_.begin(), lower_rows_.end(), is_decimal)) {
      fail(lines_[row], "may be two columns (--header no) or one number (--decimal ,)");
    }
    if (above.filled > 1 && !outline_.fits(above)) {
      fail(above, fmt::format("has {} cells, but the rows below have {}; check --delimiter, or "
                              "give --header no if it is a title",
                              above.cells.size(), outline_.width));
    }
  }

  // Whether the line has 0, 1, ... in the columns of numbers after the first column.
  bool has_column_indices(const Line& line) const {
    std::uint64_t next = 0;
    for (std::size_t column = 1; column < outline_.width; ++column) {
      if (numeric_[column] && parse_count(line.cells[column].text) != next++) {
        return false;
      }
    }
    return next > 0;
  }

  // Throws DataError if the line at `row` could be either names or data.
  bool is_numeric_header(std::size_t row) const {
    if (!outline_.fits(lines_[row])) {
      return false;
    }
    std::vector<const Line*> rows_below;
    for (const Line& line : std::span(lines_).subspan(row + 1)) {
      if (!line.comment && outline_.fits(line)) {
        rows_below.push_back(&line);
      }
    }
    const FirstRowRole role = classify_first_row(lines_[row], rows_below, numeric_);
    if (role == FirstRowRole::ambiguous) {
      fail(lines_[row], "may be column names (--header yes) or a row of numbers (--header no)");
    }
    return role == FirstRowRole::header;
  }

  [[noreturn]] void fail(const Line& line, std::string_view message) const {
    throw DataError(fmt::format("{}: {} {}", file_.place(head_.offset_of(line.begin)),
                                show(text_of(line)), message));
  }

  const InputFile& file_;
  const Head& head_;
  const Outline& outline_;
  const std::vector<Line>& lines_;
  std::vector<const Line*> lower_rows_;
  std::vector<bool> numeric_;
  std::vector<bool> formatted_;
};

}  // namespace

TableTop find_table_top(const InputFile& file, const Head& head, const Outline& outline,
                        const ReadOptions& options) {
  const HeaderSearch search(file, head, outline);
  TableTop top = search.run(options);
  top.has_units = top.header != nullptr && top.first_row < outline.lines.size() &&
                  search.is_units_row(outline.lines[top.first_row]);
  return top;
}

}  // namespace isograd::io
