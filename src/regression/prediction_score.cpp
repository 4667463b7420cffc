#include "regression/prediction_score.hpp"

#include <algorithm>
#include <cmath>

namespace isograd::regression {

void PredictionScore::add(const MatrixView<double>& predicted, const MatrixView<double>& actual) {
  // Short sums are added to the long ones, so that rounding grows slowly with the rows.
  constexpr std::size_t stretch = 4096;
  for (std::size_t first = 0; first < actual.rows; first += stretch) {
    double squared_errors = 0;
    double distances = 0;
    double squared_distances = 0;
    for (std::size_t row = first; row < std::min(actual.rows, first + stretch); ++row) {
      const double error = predicted(row, 0) - actual(row, 0);
      if (std::isnan(error)) {
        continue;
      }
      if (rows_++ == 0) {
        origin_ = actual(row, 0);
      }
      const double distance = actual(row, 0) - origin_;
      squared_errors += error * error;
      distances += distance;
      squared_distances += distance * distance;
    }
    squared_errors_ += squared_errors;
    distances_ += distances;
    squared_distances_ += squared_distances;
  }
}

std::optional<Score> PredictionScore::score() const {
  if (rows_ == 0) {
    return std::nullopt;
  }
  const auto rows = static_cast<double>(rows_);
  const double spread = squared_distances_ - distances_ * (distances_ / rows);
  return Score{squared_errors_ / rows,
               spread > 0 ? std::optional(1 - squared_errors_ / spread) : std::nullopt};
}

}  // namespace isograd::regression
