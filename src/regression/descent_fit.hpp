#pragma once

#include <span>
#include <vector>

#include <isograd/fit.hpp>

#include "regression/statistics.hpp"

namespace isograd::regression {

// Full-batch, mini-batch and SGD. The variants, which replace the options' rate and penalties,
// advance together; there is only one unless each has a rate. `validation` may be null.
std::vector<FitResult> fit_by_descent(const Input& input, const data::Source* validation,
                                      std::span<const Variant> variants, const FitOptions& options,
                                      const FitSettings& settings);

}  // namespace isograd::regression
