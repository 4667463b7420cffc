#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include <isograd/dataset.hpp>

// Sums and extremes of parsed rows, from which summary rows and sentinel values are found without
// a second pass over the text. A column here is an index in a parsed row.
namespace isograd::io {

// Later columns have no statistics, so that the serial merge stays cheap for a wide table.
inline constexpr std::size_t max_statistics_columns = 1024;

// Of the values that are not NaN.
struct ValueSummary {
  double sum = 0;
  std::size_t missing_count = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
};

// Adds the row-major `values` to `summaries`, which has an entry for each column with statistics.
template <Scalar T>
void summarize_block(std::span<const T> values, std::size_t row_size, bool has_missing,
                     std::span<ValueSummary> summaries);

// A value such as -999 that is repeated and lies far outside the rest of its column.
struct Sentinel {
  double value = 0;
  std::size_t count = 0;
  // All codes at that end of the column, repeated or not.
  std::vector<double> codes = {};
};

class ColumnStatistics {
 public:
  explicit ColumnStatistics(std::size_t row_size);

  std::size_t get_column_count() const { return columns_.size(); }
  std::size_t get_row_count() const { return row_count_; }
  const ValueSummary& get_summary(std::size_t column) const { return columns_[column].summary; }
  std::optional<Sentinel> find_sentinel(std::size_t column) const;

  // Merges a block, given what summarize_block() made of it.
  template <Scalar T>
  void add_block(std::span<const T> values, std::span<const ValueSummary> summaries);

 private:
  // The low end of a column, or of its negation.
  struct Extreme {
    // The count of each conventional sentinel that is far below `next`.
    std::map<double, std::size_t> code_counts;
    // The least of the other values.
    double next = std::numeric_limits<double>::infinity();

    // Counts as ordinary values the codes that are not far below [next, max], or are too many.
    void prune_codes(double max);
    std::optional<Sentinel> find_sentinel(double sign) const;
  };

  struct Column {
    ValueSummary summary;
    Extreme low;
    Extreme high;
  };

  std::size_t row_size_;
  std::size_t row_count_ = 0;
  std::vector<Column> columns_;
};

}  // namespace isograd::io
