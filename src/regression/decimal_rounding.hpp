#pragma once

#include <cstddef>

#include "regression/direct.hpp"

// Columns that are linearly dependent except for their rounding to decimal digits, such as one
// quantity in two units. An exact solve fits that rounding error, with huge coefficients.
namespace isograd::regression {

// Solves again with such columns as dependent. Returns `solution` if there are none, or if the MSE
// rises by more than chance allows, which shows that their difference is no rounding error.
DirectSolution merge_rounded_columns(const Input& input, DirectSolution solution,
                                     const Penalty& penalty);

// The same when the `row_count` rows cannot be read again; every column is taken to have 15 digits.
DirectSolution merge_rounded_columns(DirectSolution solution, const Penalty& penalty,
                                     bool stored_as_float, std::size_t row_count);

}  // namespace isograd::regression
