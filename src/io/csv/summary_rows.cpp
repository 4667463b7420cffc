#include "io/csv/summary_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <tuple>

#include "io/csv/summary_match.hpp"

namespace isograd::io {
namespace {

// Limits on the probability that an ordinary row matches as well. Below the first, a row is left
// out; below the second, the user has to decide.
constexpr double certain_probability = 1e-5;
constexpr double suspect_probability = 1e-3;
// The probability that an ordinary row has a label such as "Mean" that no other row has.
constexpr double label_probability = 1e-4;
constexpr std::size_t max_tested_columns = 32;

// The place value of the last digit of a number: 0.01 for "1.25", and 100 for "1.25e4".
double get_last_digit_unit(std::string_view text, char decimal) {
  const std::size_t marker = std::min(text.find_first_of("eEdD"), text.size());
  int exponent = 0;
  if (marker + 1 < text.size()) {
    std::from_chars(text.data() + marker + 1 + (text[marker + 1] == '+'), text.data() + text.size(),
                    exponent);
  }
  const std::size_t mark = text.substr(0, marker).find(decimal);
  const std::size_t decimals = mark == std::string_view::npos ? 0 : marker - mark - 1;
  return std::pow(10.0, exponent - static_cast<double>(decimals));
}

// An integer such as 11200 may have been rounded to three significant digits.
double get_rounding_unit(double value, double unit) {
  while (unit >= 1 && std::abs(value) >= 1000 * unit && std::fmod(value, 10 * unit) == 0) {
    unit *= 10;
  }
  return unit;
}

struct SampleColumn {
  // Its index in the file.
  std::size_t index = 0;
  // For each sampled row; NaN if the cell is not a number.
  std::vector<double> values = {};
  std::vector<double> units = {};
  // Over all rows of the table.
  double sum = 0;
  double count = 0;
  double data_unit = 0;
  double median_magnitude = 0;
  double sum_error = 0;
};

// A choice of summary rows, and the evidence for it.
struct Candidate {
  Margins margins;
  // The strongest match among its rows, and the index of that row.
  double probability = 1;
  std::size_t row = 0;
  // Whether every row is accounted for, by its values or its label.
  bool is_explained = true;
  // Whether the evidence goes beyond unlabeled means.
  bool has_sum_or_label = false;
  // Whether any of the rows has no missing number, and so would otherwise be fitted.
  bool has_complete_row = false;
  // The evidence, as the predicate of a sentence about `row`.
  std::string_view reason = "equals the sums or means of the data rows";

  bool is_certain() const { return is_explained && probability < certain_probability; }
  auto get_rank() const {
    return std::tuple(probability < certain_probability, is_explained,
                      margins.top + margins.bottom);
  }
};

class SummaryRowSearch {
 public:
  SummaryRowSearch(const Layout& layout, const RowSample& sample, const ParsedRows& parsed)
      : sample_(sample), row_count_(sample.get_rows().size()), skipped_(parsed.skipped) {
    choose_columns(parsed);
    std::vector<Cell> cells;
    for (const SampleRow& row : sample.get_rows()) {
      const char* next = row.text.data();
      layout.read_record(next, next + row.text.size(), cells);
      add_row(cells, layout.markers, parsed.plan.style);
    }
    for (SampleColumn& column : columns_) {
      add_totals(column, parsed);
    }
  }

  std::optional<Candidate> find_best() const {
    std::optional<Candidate> best;
    for (std::size_t top = skipped_.top; sample_.allows({top, skipped_.bottom}); ++top) {
      for (std::size_t bottom = skipped_.bottom; sample_.allows({top, bottom}); ++bottom) {
        const std::optional<Candidate> candidate = evaluate({top, bottom});
        if (candidate && (!best || candidate->get_rank() > best->get_rank())) {
          best = candidate;
        }
      }
    }
    return best ? best : find_labeled_statistics();
  }

  // The last row, if in most columns it is the exact sum of a group of rows right above it, and
  // over twice as large as each of them and as the column median.
  std::optional<std::size_t> find_group_total() const {
    constexpr std::size_t min_group_size = 3;
    std::vector<std::size_t> match_counts(row_count_);
    for (const SampleColumn& column : columns_) {
      double sum = 0;
      double largest = column.median_magnitude;
      for (std::size_t size = 1; size < row_count_; ++size) {
        const double value = column.values[row_count_ - 1 - size];
        const double total = column.values.back();
        sum += std::isnan(value) ? 0 : value;
        largest = std::fmax(largest, std::abs(value));
        match_counts[size] += size >= min_group_size && std::abs(total) > 2 * largest &&
                              std::abs(total - sum) <= column.data_unit / 2 + 1e-13 * std::abs(sum);
      }
    }
    const bool is_total = std::ranges::any_of(
        match_counts, [&](std::size_t count) { return count > 1 && 2 * count > columns_.size(); });
    return is_total ? std::optional(row_count_ - 1) : std::nullopt;
  }

  // A first or last row that is half the sum of the others, as it is if they include subtotals.
  std::optional<std::size_t> find_grand_total() const {
    for (const Margins margins : {Margins{0, 1}, Margins{1, 0}}) {
      if (!sample_.allows(margins)) {
        continue;
      }
      const std::size_t row = list_rows(margins).front();
      const SummaryMatch match = match_row(row, margins, 0.5);
      if (match.is_complete && match.has_sum && match.probability < suspect_probability) {
        return row;
      }
    }
    return std::nullopt;
  }

 private:
  // Trailing rows labeled "Median", "Max" and the like, if no label repeats and no data row has
  // one.
  std::optional<Candidate> find_labeled_statistics() const {
    const auto labels = std::span(labels_);
    const auto first = std::ranges::find_if(labels, is_statistic_label);
    const std::set<std::string> distinct_labels(first, labels.end());
    const Margins margins{0, static_cast<std::size_t>(labels.end() - first)};
    if (margins.bottom == 0 || !sample_.allows(margins) || skipped_.top > 0 ||
        skipped_.bottom > margins.bottom || distinct_labels.size() < margins.bottom ||
        !std::ranges::all_of(distinct_labels, is_statistic_label)) {
      return std::nullopt;
    }
    // These are also names of people and places, so one alone must hold the column extremes.
    const std::string label = lower_case(*first);
    const auto ends_with_extreme = [](const SampleColumn& column) {
      const double last = column.values.back();
      return std::ranges::none_of(column.values, [&](double value) { return value < last; }) ||
             std::ranges::none_of(column.values, [&](double value) { return value > last; });
    };
    if (margins.bottom == 1 && (label == "max" || label == "min" || label == "sd") &&
        !std::ranges::all_of(columns_, ends_with_extreme)) {
      return std::nullopt;
    }
    // "Average" is also a grade, so alone it counts only if its values are the means.
    if (margins.bottom == 1 && label == "average") {
      return std::nullopt;
    }
    const std::size_t row = row_count_ - margins.bottom;
    return Candidate{
        .margins = margins,
        .probability = label_probability,
        .row = row,
        .has_complete_row = std::ranges::any_of(
            list_rows(margins), [&](std::size_t index) { return is_complete_[index]; }),
        .reason = "has the label of a statistic"};
  }

  void choose_columns(const ParsedRows& parsed) {
    std::vector<std::size_t> numeric;
    for (std::size_t index = 0; index < parsed.plan.steps.size(); ++index) {
      const Step& step = parsed.plan.steps[index];
      if (step.is_numeric() && step.place < parsed.statistics.get_column_count()) {
        numeric.push_back(index);
      }
    }
    const std::size_t count = std::min(numeric.size(), max_tested_columns);
    for (std::size_t choice = 1; choice <= count; ++choice) {
      columns_.push_back({numeric[choice * numeric.size() / count - 1]});
    }
  }

  void add_row(const std::vector<Cell>& cells, const MissingMarkers& markers, NumberStyle style) {
    const auto first = std::ranges::find_if(
        cells, [](const Cell& cell) { return !cell.text.empty() && is_letter(cell.text[0]); });
    std::string label;
    if (first != cells.end() && (is_statistic_label(first->text) || is_total_label(first->text) ||
                                 lower_case(first->text) == "all")) {
      label = first->text;
    }
    bool is_complete = true;
    for (SampleColumn& column : columns_) {
      const std::string_view text = cells[column.index].text;
      const bool missing = markers.contains(text, style);
      is_complete &= !missing;
      // A row that was skipped had no say in `style`, and may have the table's only fractions.
      const NumberStyle cell_style =
          style.decimal != NumberStyle::no_decimal_mark && parse_number<double>(text, style)
              ? style
              : infer_style(classify(text));
      const std::optional<double> value =
          missing ? std::nullopt : parse_number<double>(text, cell_style);
      column.values.push_back(value.value_or(NAN));
      column.units.push_back(value ? get_last_digit_unit(text, cell_style.decimal) : NAN);
      // Any text in a numeric column is a label: no data row can have it.
      if (!missing && !value && label.empty()) {
        label = text;
      }
    }
    labels_.push_back(std::move(label));
    is_complete_.push_back(is_complete);
  }

  void add_totals(SampleColumn& column, const ParsedRows& parsed) const {
    const ValueSummary& summary =
        parsed.statistics.get_summary(parsed.plan.steps[column.index].place);
    column.sum = summary.sum;
    column.count = static_cast<double>(parsed.statistics.get_row_count() - summary.missing_count);
    for (const std::size_t row : list_rows(skipped_)) {
      if (!std::isnan(column.values[row])) {
        column.sum += column.values[row];
        ++column.count;
      }
    }
    std::vector<double> units;
    std::vector<double> magnitudes;
    for (std::size_t row = 0; row < row_count_; ++row) {
      if (!std::isnan(column.values[row])) {
        units.push_back(column.units[row]);
        magnitudes.push_back(std::abs(column.values[row]));
      }
    }
    column.data_unit = compute_median(units);
    column.median_magnitude = compute_median(magnitudes);
    const double largest = std::max({-summary.min, summary.max, 0.0});
    column.sum_error = std::max(parsed.epsilon, 1e-13) *
                       (column.count * column.median_magnitude + std::abs(column.sum) + largest);
  }

  static double compute_median(std::vector<double>& values) {
    std::ranges::sort(values);
    return values.empty() ? 0 : values[(values.size() - 1) / 2];
  }

  std::vector<std::size_t> list_rows(Margins margins) const {
    std::vector<std::size_t> rows;
    rows.reserve(margins.top + margins.bottom);
    for (std::size_t index = 0; index < margins.top + margins.bottom; ++index) {
      rows.push_back(index < margins.top ? index : row_count_ - 1 - (index - margins.top));
    }
    return rows;
  }

  // Compares `row` with the table that is left without `margins`.
  SummaryMatch match_row(std::size_t row, Margins margins, double sum_factor = 1) const {
    const std::vector<std::size_t> summary_rows = list_rows(margins);
    std::vector<ColumnEvidence> evidence;
    for (const SampleColumn& column : columns_) {
      double sum = column.sum;
      double count = column.count;
      for (const std::size_t other : summary_rows) {
        if (!std::isnan(column.values[other])) {
          sum -= column.values[other];
          --count;
        }
      }
      const double value = column.values[row];
      if (!std::isnan(value) && count >= 2) {
        evidence.push_back({value, get_rounding_unit(value, column.units[row]), sum_factor * sum,
                            count, column.data_unit, column.sum_error,
                            std::span(column.values)
                                .subspan(margins.top, row_count_ - margins.top - margins.bottom)});
      }
    }
    const SummaryMatch match = match_summary(evidence);
    // Means in only some columns, with no label, are imputed cells.
    return match.is_complete || match.has_sum || has_label(row, margins) ? match : SummaryMatch{};
  }

  // A summary row that was appended after another may include that one in its sums.
  bool summarizes_inner_rows(std::size_t row) const {
    const Margins outer = 2 * row < row_count_ ? Margins{row + 1, 0} : Margins{0, row_count_ - row};
    return match_row(row, outer).probability < suspect_probability;
  }

  // A label that a data row has too is a level.
  bool has_label(std::size_t row, Margins margins) const {
    const auto data = std::span(labels_).first(row_count_ - margins.bottom).subspan(margins.top);
    return !labels_[row].empty() && !std::ranges::contains(data, labels_[row]);
  }

  std::optional<Candidate> evaluate(Margins margins) const {
    const std::vector<std::size_t> rows = list_rows(margins);
    const auto is_innermost = [&](std::size_t row) {
      return row + 1 == margins.top || row == row_count_ - margins.bottom;
    };
    for (const std::size_t row : rows) {
      if (is_innermost(row) && !has_label(row, margins)) {
        const SummaryMatch match = match_row(row, margins);
        if (!match.is_complete && match.probability >= suspect_probability) {
          return std::nullopt;
        }
      }
    }

    Candidate candidate{margins};
    std::vector<SummaryMatch> matches;
    bool has_certain_sum = false;
    for (const std::size_t row : rows) {
      SummaryMatch& match = matches.emplace_back(match_row(row, margins));
      const bool labeled = has_label(row, margins);
      if (labeled && match.probability < (match.is_complete ? 1 : suspect_probability)) {
        match.probability *= label_probability;
      }
      if (match.probability < candidate.probability) {
        candidate.probability = match.probability;
        candidate.row = row;
      }
      const bool certain = match.probability < certain_probability;
      candidate.has_complete_row |= is_complete_[row];
      has_certain_sum |= certain && match.has_sum;
      candidate.has_sum_or_label |= certain && (match.has_sum || labeled);
    }
    for (std::size_t index = 0; index < rows.size(); ++index) {
      // A sum proves which rows are data, so beside one even a weak match is no coincidence.
      if (matches[index].probability >= suspect_probability && !has_label(rows[index], margins) &&
          !(has_certain_sum && matches[index].is_complete)) {
        if (is_innermost(rows[index])) {
          return std::nullopt;
        }
        candidate.is_explained &= summarizes_inner_rows(rows[index]);
      }
    }
    // Rows further in are tested in many combinations, so only a certain match counts there.
    const double limit = candidate.is_explained ? suspect_probability : certain_probability;
    return candidate.probability < limit ? std::optional(candidate) : std::nullopt;
  }

  const RowSample& sample_;
  std::size_t row_count_;
  Margins skipped_;
  std::vector<SampleColumn> columns_;
  // For each sampled row, the label that marks it as a summary, or "".
  std::vector<std::string> labels_;
  std::vector<bool> is_complete_;
};

// "the first row and the last 2 rows".
std::string describe_margins(Margins margins) {
  const auto describe = [](const char* end, std::size_t count) {
    return count == 1 ? fmt::format("the {} row", end) : fmt::format("the {} {} rows", end, count);
  };
  if (margins.top > 0 && margins.bottom > 0) {
    return describe("first", margins.top) + " and " + describe("last", margins.bottom);
  }
  return margins.top > 0 ? describe("first", margins.top) : describe("last", margins.bottom);
}

}  // namespace

std::optional<SummaryRowsFound> find_summary_rows(const InputFile& file, const Layout& layout,
                                                  const Request& request, const RowSample& sample,
                                                  const ParsedRows& parsed) {
  const SummaryRowSearch search(layout, sample, parsed);
  const std::optional<Candidate> best = search.find_best();
  if (!request.preserves_rows && !(best && best->is_certain())) {
    const auto refuse_subtotals = [&](std::optional<std::size_t> index, std::string_view reason) {
      if (index) {
        const SampleRow& total = sample.get_rows()[*index];
        throw DataError(
            fmt::format("{}: {} is {}, so they seem to include subtotals; remove the "
                        "rows of totals, or give --summary-rows keep if they are data",
                        file.place(total.begin), show(single_spaced(total.text)), reason));
      }
    };
    refuse_subtotals(search.find_grand_total(), "half the sum of the other rows");
    if (!best) {
      refuse_subtotals(search.find_group_total(), "the sum of only some of the other rows");
    }
  }
  if (!best) {
    return std::nullopt;
  }
  const SampleRow& row = sample.get_rows()[best->row];
  const std::string text = show(single_spaced(row.text));
  const std::string rows = describe_margins(best->margins);
  if (request.summary_rows == SummaryRows::automatic) {
    // A row of means is a reasonable input to a prediction.
    if (request.preserves_rows && !(best->is_certain() && best->has_sum_or_label)) {
      return std::nullopt;
    }
    if (!best->is_certain() && !best->has_complete_row) {
      return std::nullopt;
    }
    if (!best->is_certain()) {
      throw DataError(
          fmt::format("{}: {} {}, so {} may be a summary "
                      "(--summary-rows drop) or data (--summary-rows keep)",
                      file.place(row.begin), text, best->reason, rows));
    }
  }
  return SummaryRowsFound{
      best->margins, fmt::format("{} {} left out: {} {}", rows,
                                 best->margins.top + best->margins.bottom == 1 ? "is" : "are", text,
                                 best->reason)};
}

}  // namespace isograd::io
