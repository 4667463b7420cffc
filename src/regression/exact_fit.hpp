#pragma once

#include <isograd/fit.hpp>

#include "regression/direct.hpp"
#include "regression/statistics.hpp"

namespace isograd::regression {

// The `automatic` driver. An L1 penalty needs data that moments can take.
FitResult fit_exactly(const Input& input, const FitOptions& options);

// solve_direct, followed by require_no_precision_loss and merge_rounded_columns.
DirectSolution solve_least_squares(const Input& input, std::size_t degree, bool intercept,
                                   const Penalty& penalty);

// The result for a solution from moments of `rows` rows whose weights are not zero.
FitResult report(const DirectSolution& solution, const FitOptions& options, std::size_t rows);

}  // namespace isograd::regression
