#pragma once

#include <cstddef>
#include <optional>

#include <isograd/model.hpp>

namespace isograd::regression {

// The MSE and R² of predictions that come a block at a time. Rows where either the prediction or
// the target is missing (NaN) do not count.
class PredictionScore {
 public:
  // Each is one column.
  void add(const MatrixView<double>& predicted, const MatrixView<double>& actual);

  std::size_t rows() const { return rows_; }

  // Absent if no row counts.
  std::optional<Score> score() const;

 private:
  std::size_t rows_ = 0;
  double squared_errors_ = 0;
  // Targets are summed as distances from the first, so that a large offset costs no digits.
  double origin_ = 0;
  double distances_ = 0;
  double squared_distances_ = 0;
};

}  // namespace isograd::regression
