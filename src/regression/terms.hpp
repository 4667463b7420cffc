#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "data/views.hpp"
#include "regression/coordinates.hpp"
#include "regression/statistics.hpp"

namespace isograd::regression {

// The rows with a model's terms as their features, for solvers that stream them.
class Terms {
 public:
  Terms(const Input& rows, std::size_t degree, bool intercept, TermKind kind,
        bool keep_indicator_powers = false);
  Terms(const Terms&) = delete;
  Terms& operator=(const Terms&) = delete;

  Input input() const { return source_ ? rows_.with(*source_) : rows_; }

  std::vector<std::size_t> get_indicator_features() const {
    return polynomial_ ? polynomial_->indicator_features : std::vector<std::size_t>();
  }

  // The terms as they are.
  Coordinates plain_coordinates() const { return coordinates({}); }

  // The statistics of input(), with spreads at which standardising magnifies no rounding.
  ColumnStatistics above_rounding(ColumnStatistics statistics) const;

  // Centred and scaled by powers of two, so that each term has a curvature near 1 under the
  // penalty l2·Σw² on the MSE.
  Coordinates standard_coordinates(const ColumnStatistics& statistics, double l2) const;

 private:
  Coordinates coordinates(data::Frame frame) const;

  Input rows_;
  std::size_t degree_;
  bool intercept_;
  std::optional<PolynomialBasis> polynomial_;
  std::optional<data::TermSource> source_;
};

}  // namespace isograd::regression
