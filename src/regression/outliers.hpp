#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/column_profile.hpp"
#include "data/masked_source.hpp"
#include "regression/direct.hpp"

// Rows with values far larger than the rest of their columns, such as the fill value 1e20. The
// least-squares coefficients must then cancel on such a row to more digits than double has.
namespace isograd::regression {

// A value is an outlier if it exceeds both.
struct OutlierThresholds {
  // A multiple of its column's typical magnitude.
  double min_ratio = 0x1p10;
  double min_magnitude = 0;
};

class Outliers {
 public:
  // Reads a sample of the rows. It takes a pass only if an entry of `column_magnitudes`, which are
  // those of compute_column_magnitudes, exceeds the thresholds.
  Outliers(const Input& input, std::span<const double> column_magnitudes,
           const OutlierThresholds& thresholds = {});

  bool has_any() const { return largest_.has_value(); }
  bool has_several_in_one_row() const { return largest_ && largest_->max_count_per_row > 1; }

  // Whether the largest is large enough to make columns look dependent.
  bool has_fill_value() const;

  // Masks every row that has an outlier. This object must outlive the result.
  data::MaskedSource make_mask() const { return {input_.engine, input_.source, limits_}; }

  // Throws DataError, naming the row of the largest outlier.
  [[noreturn]] void throw_precision_error() const;

 private:
  Input input_;
  std::vector<double> limits_;
  std::optional<data::Outlier> largest_;
};

// The largest value of rows that are seen once, which cannot be solved again without its row.
class RunningOutlier {
 public:
  // Takes in a chunk with this summary, whose first row has the index `first_row`.
  void add_chunk(const Input& chunk, const Summary& summary, std::size_t first_row);

  // Throws DataError if `solution` is ill conditioned and that value is large enough to be the
  // cause.
  void require_no_precision_loss(const DirectSolution& solution) const;

 private:
  // For each column, the least estimate from the first chunks.
  std::vector<double> typical_magnitudes_;
  std::size_t sampled_row_count_ = 0;
  // Within a factor of 2 of the largest.
  data::Outlier largest_;
  std::string description_;
};

// Whether `solution` has a dependence that a solution on a subset of its rows lacks. That is
// impossible in exact arithmetic.
bool has_spurious_dependence(const DirectSolution& solution, const DirectSolution& subset_solution);

// Throws DataError if the rows have outliers, and `solution` has a spurious dependence or its model
// does not have the MSE that it reports. It reads no rows unless the solution is ill conditioned or
// a nearly perfect fit.
void require_no_precision_loss(const Input& input, const DirectSolution& solution,
                               const Penalty& penalty);

}  // namespace isograd::regression
