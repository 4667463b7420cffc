#include "io/csv/numeric_header.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>

namespace isograd::io {
namespace {

// With fewer rows below, the range of a column says little.
constexpr std::size_t min_rows_below = 5;
// Years that are further apart may be measurements, such as floor areas.
constexpr double max_year_step = 10;

std::optional<double> parse_cell(const Line& line, std::size_t column) {
  const Kind kind = line.kinds[column];
  return is_number(kind) ? parse_number<double>(line.cells[column].text, infer_style(kind))
                         : std::nullopt;
}

bool is_year(double value) {
  return value >= 1800 && value <= 2200 && value == std::floor(value);
}

// How the numbers of the first row differ from the numbers below them.
struct Comparison {
  std::vector<double> values;
  // The column of each value.
  std::vector<std::size_t> columns;
  // Whether they are all written as integers, and none below is.
  bool integers_above_fractions = true;
  // Whether they are all years, and most below are not.
  bool years_above_others = true;
  // The least distance of one from the range of its column, in units of that range.
  double min_distance = std::numeric_limits<double>::infinity();
};

Comparison compare_with_rows_below(const Line& first_row, std::span<const Line* const> rows_below,
                                   const std::vector<bool>& numeric) {
  Comparison result;
  std::size_t year_count = 0;
  for (std::size_t column = 0; column < numeric.size(); ++column) {
    const std::optional<double> value =
        numeric[column] ? parse_cell(first_row, column) : std::nullopt;
    if (!value) {
      continue;
    }
    result.values.push_back(*value);
    result.columns.push_back(column);
    result.integers_above_fractions &= first_row.kinds[column] == Kind::whole;
    result.years_above_others &= first_row.kinds[column] == Kind::whole && is_year(*value);
    double min = std::numeric_limits<double>::infinity();
    double max = -min;
    std::size_t integer_count = 0;
    for (const Line* row : rows_below) {
      if (const std::optional<double> below = parse_cell(*row, column)) {
        min = std::min(min, *below);
        max = std::max(max, *below);
        integer_count += row->kinds[column] == Kind::whole;
        year_count += is_year(*below);
      }
    }
    // Spreadsheets write 3.0 as 3, so a few integers are expected among fractions.
    result.integers_above_fractions &= 4 * integer_count < rows_below.size();
    const double distance = max > min ? std::max(min - *value, *value - max) / (max - min) : 0;
    result.min_distance = std::min(result.min_distance, distance);
  }
  result.years_above_others &= 2 * year_count < result.values.size() * rows_below.size();
  return result;
}

bool is_strictly_monotonic(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, std::greater_equal()) == values.end() ||
         std::ranges::adjacent_find(values, std::less_equal()) == values.end();
}

// The common difference of consecutive values, if they have one.
std::optional<double> find_common_step(const std::vector<double>& values) {
  const double step = values.size() < 2 ? 0 : values[1] - values[0];
  const auto differs = [&](double value, double next) { return next - value != step; };
  return step != 0 && std::ranges::adjacent_find(values, differs) == values.end()
             ? std::optional(step)
             : std::nullopt;
}

// How adjacent numbers of the first row relate, compared with the same columns in the rows below.
struct RatioComparison {
  // Whether nearly all rows below rise and fall between the same columns.
  bool has_same_order = true;
  // Whether each ratio is near the range of those below, and some columns differ in scale.
  bool has_same_ratios = true;
};

RatioComparison compare_ratios(const Comparison& first_row,
                               std::span<const Line* const> rows_below) {
  RatioComparison result;
  bool scales_differ = false;
  for (std::size_t index = 1; index < first_row.values.size(); ++index) {
    const double first_left = first_row.values[index - 1];
    const double first_right = first_row.values[index];
    double min = std::numeric_limits<double>::infinity();
    double max = -min;
    std::size_t reversal_count = 0;
    for (const Line* row : rows_below) {
      const double left = parse_cell(*row, first_row.columns[index - 1]).value_or(NAN);
      const double right = parse_cell(*row, first_row.columns[index]).value_or(NAN);
      reversal_count += first_left < first_right ? left >= right : left <= right;
      if (left * right > 0) {
        min = std::min(min, std::log(right / left));
        max = std::max(max, std::log(right / left));
      }
    }
    result.has_same_order &= 10 * reversal_count < rows_below.size();
    result.has_same_ratios &= first_left * first_right > 0 && min <= max &&
                              std::abs(std::log(first_right / first_left) -
                                       std::midpoint(min, max)) <= 1.5 * (max - min) + 0.1;
    scales_differ |= min > 0 || max < 0;
  }
  result.has_same_ratios &= scales_differ;
  return result;
}

// Whether the first row has a word without digits above labels that all have one: "id" above "s1".
bool breaks_label_pattern(const Line& first_row, std::span<const Line* const> rows_below) {
  for (std::size_t column = 0; column < first_row.kinds.size(); ++column) {
    const auto is_numbered_label = [&](const Line* row) {
      return column < row->kinds.size() && is_text(row->kinds[column]) &&
             std::ranges::any_of(row->cells[column].text, is_digit);
    };
    if (first_row.kinds[column] == Kind::word && !is_numbered_label(&first_row) &&
        std::ranges::all_of(rows_below, is_numbered_label)) {
      return true;
    }
  }
  return false;
}

}  // namespace

FirstRowRole classify_first_row(const Line& first_row, std::span<const Line* const> rows_below,
                                const std::vector<bool>& numeric) {
  const Comparison comparison = compare_with_rows_below(first_row, rows_below, numeric);
  const auto& [values, columns, integers_above_fractions, years_above_others, min_distance] =
      comparison;
  const bool has_text = std::ranges::contains(first_row.kinds, Kind::word);
  const std::size_t count = values.size();
  if (count < (has_text ? 1 : 2) || rows_below.empty()) {
    return FirstRowRole::data;
  }
  const bool ordered = count >= 2 && is_strictly_monotonic(values);
  const std::optional<double> step = find_common_step(values);
  const bool evenly_spaced = step && (count >= 3 || std::abs(*step) == 1);
  const bool years = years_above_others && ordered;
  if (years && has_text && step && std::abs(*step) <= max_year_step &&
      (evenly_spaced || min_distance > 1)) {
    return FirstRowRole::header;
  }
  // Short rows such as "0,1" and "1,2,3" are ordinary data, unless they stand out from the rest.
  const bool positions = step == 1 && (values[0] == 0 ? count >= 3 || integers_above_fractions
                                                      : values[0] == 1 && numeric.size() >= 3 &&
                                                            integers_above_fractions);
  const auto [has_same_order, has_same_ratios] = compare_ratios(comparison, rows_below);
  const bool has_own_order = evenly_spaced || (ordered && !has_same_order);
  // A row of initial values, such as "0,1,100", also has integers above fractions.
  const bool integer_names =
      integers_above_fractions && has_own_order && count >= 3 && (evenly_spaced || values[0] != 0);
  // An outlier in every column could be data, so it takes a pattern too, or a great distance. The
  // largest item of a table is far from the others, but has their ratios.
  const bool pattern = has_own_order && (count >= 3 || has_text || integers_above_fractions);
  const bool is_outlier = min_distance > (pattern ? 1 : 20) &&
                          (evenly_spaced || integers_above_fractions || !has_same_ratios);
  const bool has_label_name =
      ordered && breaks_label_pattern(first_row, rows_below) &&
      std::ranges::all_of(
          columns, [&](std::size_t column) { return first_row.kinds[column] == Kind::whole; }) &&
      (has_own_order || integers_above_fractions);
  const bool stands_out = integer_names || is_outlier || has_label_name;
  return positions || years || (stands_out && rows_below.size() >= min_rows_below)
             ? FirstRowRole::ambiguous
             : FirstRowRole::data;
}

}  // namespace isograd::io
