#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/masked_source.hpp"
#include "data/pass.hpp"

// What the columns look like, and the frames that bring them to a common size.
namespace isograd::regression {

// A source with what its messages need.
struct Input {
  const Engine& engine;
  const data::Source& source;
  // The caller's own rows, which `source` may be made from, and the names of their features.
  const data::Source& origin;
  std::span<const std::string> feature_names;
  // The rows of `source` whose weight is 0.
  std::size_t masked_row_count = 0;

  Input with(const data::Source& derived) const {
    return {engine, derived, origin, feature_names, masked_row_count};
  }

  // The same over the rows of `masked`, whose base is `source`.
  Input with_mask(const data::MaskedSource& masked) const {
    return {engine, masked.get_rows(), origin, feature_names, masked.get_masked_row_count()};
  }

  std::size_t count_unmasked_rows() const { return source.shape().rows - masked_row_count; }

  data::Pass pass(const data::Frame& frame) const {
    return {engine, source, frame, data::Selection::all(source)};
  }

  // For when a sum is not finite although its frame is sound. Throws DataError.
  [[noreturn]] void refuse_values() const;
};

// The numbers of kernels::Typed::summary. Columns are in Shape's order, and the weights' column is
// there even when all are 1.
class Summary {
 public:
  explicit Summary(const data::Pass& pass);

  // Takes in more rows, read through the same frame.
  void operator+=(const Summary& other);

  std::size_t weight_column() const { return values_.size() / kernels::summary_per_column - 1; }
  double low(std::size_t column) const { return at(column, kernels::column_low); }
  double high(std::size_t column) const { return at(column, kernels::column_high); }
  double total_weight() const { return at(weight_column(), kernels::column_sum); }
  double mean(std::size_t column) const { return at(column, kernels::column_sum) / total_weight(); }
  double mean_square(std::size_t column) const {
    return at(column, kernels::column_squares) / total_weight();
  }
  // The largest w·‖z‖² of a row.
  double largest_row() const { return at(weight_column(), kernels::largest_row_norm); }
  bool finite() const;

  // Whether every value is 0 or 1. On [0, 1], x² equals x only at the two ends.
  bool is_indicator(std::size_t column) const {
    return (low(column) == 0 || low(column) == 1) && (high(column) == 0 || high(column) == 1) &&
           at(column, kernels::column_sum) == at(column, kernels::column_squares);
  }

 private:
  double at(std::size_t column, std::size_t part) const {
    return values_[column * kernels::summary_per_column + part];
  }

  std::vector<double> values_;
};

// The summary of all the rows as they are. Throws DataError for values that cannot be fitted.
Summary checked_summary(const Input& input);

// √(a² + b²), without overflow.
double norm_of(double a, double b);

// The power of two that brings `size` nearest to 1, within the range of the source's type.
double scale_for(double size, const data::Source& source);

// A frame in which the summary's columns are of order 1 and, if `centred`, near zero.
data::Frame frame_from(const Summary& summary, const data::Source& source, bool centred);

// Such a frame for all the rows. A sample of the first ones suffices unless they mislead, and then
// `use(frame)`, which returns whether its sums came out finite, is called again with a frame from
// all the rows.
data::Frame settle_frame(const Input& input, bool centred,
                         runtime::FunctionRef<bool(const data::Frame&)> use);

// Weighted, and in the source's units, for the features and then the targets.
struct ColumnStatistics {
  std::vector<double> mean;
  std::vector<double> deviation;
  double mean_weight = 1;

  // The root mean square about the mean or, without an intercept, about zero.
  double spread(std::size_t column, bool intercept) const {
    return intercept ? deviation[column] : norm_of(deviation[column], mean[column]);
  }
};

// A column that varies by no more than this share of its size is constant but for rounding. A
// coefficient on such variation would be lost again in cancelling against the intercept.
inline constexpr double last_digits = 0x1p-51;

// The relative error of 15 significant digits, which is what spreadsheets and R write.
inline constexpr double min_decimal_error = 5e-15;

ColumnStatistics describe(const Input& input);

// 1 − mse/deviation², unless the target is constant.
std::optional<double> explained_share(double mse, double deviation);

}  // namespace isograd::regression
