#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <isograd/curve_fit.hpp>

namespace isograd::cli {

// Both throw an ArgumentError for a mistake in the formula. A parameter hides a column of its name.

// The columns that the formula uses, in the order of `columns`.
std::vector<std::string> columns_in(const std::string& formula,
                                    const std::vector<std::string>& parameters,
                                    const std::vector<std::string>& columns);

// The formula as a thread-safe curve over data with these features.
Curve formula_curve(const std::string& formula, const std::vector<std::string>& parameters,
                    const std::vector<std::string>& features);

}  // namespace isograd::cli
