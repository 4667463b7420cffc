#pragma once

#include "regression/curve/search.hpp"

namespace isograd::regression::curve {

// Full-batch, mini-batch or stochastic descent on a curve's MSE. Notes in `settings` the rate that
// it derived.
Ending descend(const Problem& problem, const Point& start, GlobalSearch& global_search,
               const FitOptions& options, FitSettings& settings);

}  // namespace isograd::regression::curve
