#pragma once

#include <optional>

#include <isograd/fit.hpp>

#include "regression/direct.hpp"
#include "regression/statistics.hpp"

namespace isograd::regression {

// The exact fit under both penalties, however many terms it keeps, by a semismooth Newton method on
// the dual problem. Each step solves a ridge problem by conjugate gradients. `input` has the terms
// as its features, in double, and one target. Adds its passes and steps to `result`. Absent if it
// does not converge.
std::optional<TargetFit> solve_elastic_net(const Input& input, bool intercept,
                                           const ColumnStatistics& statistics,
                                           const Penalty& penalty, FitResult& result);

}  // namespace isograd::regression
