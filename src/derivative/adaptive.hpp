#pragma once

#include <isograd/derivative.hpp>

#include "derivative/noise.hpp"

namespace isograd::differences {

// An error above this share of a derivative's natural size makes it unreliable.
inline constexpr double reliable_share = 1e-3;

inline constexpr Derivative undefined{not_a_number, infinity, false};

// No ladder climbs past this step.
inline double longest_step(double x) {
  return 0x1p20 * assumed_scale(x);
}

// The curve's slope, from central and one-sided ladders. The caller counts the evaluations.
Derivative estimate_slope(const Curve& curve, const Neighbourhood& near);

// The same, but `undefined` where is_singular() refutes a slope that appears reliable.
Derivative adaptive_slope(const Curve& curve, const Neighbourhood& near);

}  // namespace isograd::differences
