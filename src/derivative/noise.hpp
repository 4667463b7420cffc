#pragma once

#include <algorithm>
#include <cmath>

#include "derivative/step.hpp"
#include "runtime/function_ref.hpp"

namespace isograd::differences {

// A function of one variable around x, where it has the finite `value`.
struct Curve {
  runtime::FunctionRef<double(double)> function;
  double x;
  double value;
  // The relative error that its values have at least.
  double precision = epsilon;
  // Roughness up to this size is taken for noise without proof.
  double known_noise = 0;
};

// What a curve's roughness turned out to be.
enum class Roughness {
  rounding,      // No more than rounding its values explains.
  plausible,     // No more than rounding a multiple of x explains, or than the known noise.
  proved_noise,  // More than that, and still there between adjacent doubles on both sides.
  feature,       // Part of the function. In a survey's result, a singularity at x itself.
};

// What a curve looks like close to x.
struct Neighbourhood {
  // Within this distance the curve is a low polynomial plus noise, if it is so at any.
  double width = 0;
  // A bound on the absolute error of its values.
  double noise = 0;
  // Its steepest chord from x at the first width tried: a scale for a slope that is zero.
  double chord = 0;
  Roughness roughness = Roughness::feature;
};

Neighbourhood survey(const Curve& curve);

// The noise that a formula with this step meets, which may be more than that at x itself.
double noise_at_step(const Curve& curve, const Neighbourhood& near, double step);

// A bound on the error of one of the curve's values.
inline double value_error(const Curve& curve, const Neighbourhood& near, double value) {
  return std::max(
      {near.noise, curve.precision * std::abs(value), std::numeric_limits<double>::denorm_min()});
}

}  // namespace isograd::differences
