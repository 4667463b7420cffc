#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "regression/coordinates.hpp"
#include "regression/moments.hpp"

namespace isograd::regression {

// How far the gradient of the MSE by a standardised term exceeds its L1 penalty. It is positive
// only beyond the rounding of a pass over the rows.
inline double compute_l1_violation(double gradient, double l1) {
  return std::abs(gradient) - (1 + 0x1p-36) * l1 - 0x1p-46;
}

// The θ that minimises θᵀCθ − 2cᵀθ + Σ ridge·θ² + Σ l1·|θ|, with exact zeros, where c is the
// covariance of the terms with column `target`. Absent if the search for the signs did not settle.
std::optional<ExactPoint> solve_lasso(const Covariance& covariance, std::size_t target,
                                      const std::vector<double>& ridge,
                                      const std::vector<double>& l1);

}  // namespace isograd::regression
