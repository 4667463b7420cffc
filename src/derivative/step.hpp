#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace isograd::differences {

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// The step that is really taken from x when `step` is asked for: while it is at most |x|, both
// x + h and x − h are exact. Zero when the step vanishes beside x.
template <class T>
T step_taken(T x, T step) {
  const T size = std::abs(x);
  return (size + step) - size;
}

// The length over which a function is assumed to change when nothing is known about it.
inline double assumed_scale(double x) {
  return std::max(std::abs(x), 1.0);
}

// A power of two near precision^(1/root). A formula for the d-th derivative whose truncation error
// is O(h^p) balances that against rounding at root = d + p.
inline double balanced_step(double precision, int root) {
  return std::ldexp(1.0, std::ilogb(precision) / root);
}

}  // namespace isograd::differences
