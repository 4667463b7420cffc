#include "derivative/adaptive.hpp"

#include "derivative/ladder.hpp"
#include "derivative/singularity.hpp"

namespace isograd::differences {
namespace {

// `size` is the largest value seen.
Derivative verdict(const Curve& curve, const Neighbourhood& near, Estimate slope, double size) {
  if (near.roughness == Roughness::feature) {
    // No polynomial fits at any width. The slope exists only if it fades away, as that of x^1.5.
    const double bound = 2 * (std::abs(slope.value) + slope.error);
    return bound <= 0x1p-26 * near.chord ? Derivative{0, bound, true} : undefined;
  }
  const double scale = assumed_scale(curve.x);
  // A curve that has levelled off may still have a slope too faint to move its values.
  const double faintest = 16 * epsilon * std::abs(curve.value) / scale;
  if (std::abs(slope.value) <= std::max(slope.error, faintest)) {
    slope.error = std::max(slope.error, faintest);
  }
  // A slope near zero has few digits or none, so its error is weighed against the curve's scales.
  const double tolerable = std::max({reliable_share * std::max(std::abs(slope.value), near.chord),
                                     value_error(curve, near, curve.value) / scale / reliable_share,
                                     std::numeric_limits<double>::min()});
  const bool drowned = near.roughness != Roughness::rounding && near.noise > reliable_share * size;
  return {slope.value, slope.error,
          !drowned && slope.error <= tolerable && std::isfinite(slope.error)};
}

struct Climb {
  Derivative slope;
  // The step that gave it.
  double step;
  bool kink = false;
};

Climb climb_from(double first_step, const Curve& curve, const Neighbourhood& near) {
  Ladder central(Richardson::Series::even_powers);
  Ladder forward(Richardson::Series::all_powers);
  Ladder backward(Richardson::Series::all_powers);
  const auto quotient = [&](double low, double high, double run) {
    return Estimate{(high - low) / run,
                    (value_error(curve, near, low) + value_error(curve, near, high)) / run};
  };
  // One side goes on alone only where the other has left the domain or met a feature of its own.
  const auto worthwhile = [&](const Ladder& side) {
    return side.climbing() && (central.climbing() || side.sees_only_noise() ||
                               !(side.best().error > 64 * central.best().error));
  };

  double size = std::abs(curve.value);
  const double longest =
      near.roughness == Roughness::feature ? 16 * near.width : longest_step(curve.x);
  for (double wanted = first_step; wanted <= longest;) {
    const bool up = central.climbing() || worthwhile(forward);
    const bool down = central.climbing() || worthwhile(backward);
    if (!up && !down) {
      break;
    }
    const double step = step_taken(curve.x, wanted);
    const double above = up ? curve.function(curve.x + step) : not_a_number;
    const double below = down ? curve.function(curve.x - step) : not_a_number;
    central.add(step, quotient(below, above, 2 * step));
    forward.add(step, quotient(curve.value, above, step));
    backward.add(step, quotient(below, curve.value, step));
    size = std::max({size, std::abs(above), std::abs(below)});
    wanted *= step_growth((!forward.climbing() || forward.sees_only_noise()) &&
                          (!backward.climbing() || backward.sees_only_noise()));
  }

  if (contradict(forward.best(), backward.best())) {
    // A kink: the bound spans the slopes on both sides.
    const double half_gap = std::abs(forward.best().value - backward.best().value) / 2;
    const double middle = forward.best().value / 2 + backward.best().value / 2;
    return {{middle, half_gap, half_gap <= epsilon * near.chord}, near.width, true};
  }
  const Ladder* chosen = &central;
  for (const Ladder* side : {&forward, &backward}) {
    if (side->best().error < chosen->best().error / 4 &&
        !contradict(side->best(), central.best())) {
      chosen = side;
    }
  }
  return {verdict(curve, near, chosen->best(), size), chosen->best_step()};
}

Climb climb(const Curve& curve, const Neighbourhood& near) {
  const Climb first = climb_from(near.width / 4, curve, near);
  // The sides also disagree if the first steps were too long for their bounds to hold. A true kink
  // is still there from shorter ones.
  const double shorter = near.width / 4096;
  return first.kink && shorter > 4 * epsilon * std::abs(curve.x) ? climb_from(shorter, curve, near)
                                                                 : first;
}

}  // namespace

Derivative estimate_slope(const Curve& curve, const Neighbourhood& near) {
  const Climb first = climb(curve, near);
  if (near.roughness == Roughness::feature ||
      near.noise <= 0x1p10 * epsilon * std::abs(curve.value)) {
    return first.slope;
  }
  // The bound rests on the noise, so where that is large it is measured again.
  Neighbourhood revised = near;
  revised.noise = noise_at_step(curve, near, 2 * first.step);
  return revised.noise > near.noise ? climb(curve, revised).slope : first.slope;
}

Derivative adaptive_slope(const Curve& curve, const Neighbourhood& near) {
  const Derivative slope = estimate_slope(curve, near);
  return slope.reliable && is_singular(curve, near, 1) ? undefined : slope;
}

}  // namespace isograd::differences
