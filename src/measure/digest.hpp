#pragma once

#include <cstdint>
#include <span>

// Two ways to compare results: bit for bit, and by size.
namespace isograd::measure {

// Changes with any bit of any value, and with their order.
std::uint64_t digest(std::span<const double> values);

// The largest difference, over the largest size in `expected`. NaN if either holds one.
double relative_difference(std::span<const double> values, std::span<const double> expected);

}  // namespace isograd::measure
