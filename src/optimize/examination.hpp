#pragma once

#include <span>
#include <vector>

#include "optimize/descent.hpp"
#include "optimize/problem.hpp"

namespace isograd::optimize {

struct Finding {
  enum class Kind { minimum, lower_point, plateau, asymptote, edge };

  Kind kind = Kind::minimum;
  // For `lower_point`.
  std::vector<double> point = {};
};

// Checks by the function's values that a run has ended at a minimum, to within a small share of
// `scales`. With `excuse_slope`, a fall that the gradient there accounts for is not held against
// it.
Finding examine(Problem& problem, std::span<const double> start, const Outcome& outcome,
                std::span<const double> scales, bool excuse_slope);

// Whether no ridge parts two minima.
bool same_minimum(Problem& problem, const Minimum& first, const Minimum& second);

}  // namespace isograd::optimize
