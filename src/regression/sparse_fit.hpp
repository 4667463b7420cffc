#pragma once

#include <optional>

#include <isograd/fit.hpp>

#include "regression/statistics.hpp"

namespace isograd::regression {

// The exact L1 fit of more terms than moments can take. It solves for a working set of them, and
// brings in those that a pass over all the terms shows to be wanted. Absent if the penalty keeps
// too many for that.
std::optional<FitResult> fit_sparse(const Input& input, const FitOptions& options);

}  // namespace isograd::regression
