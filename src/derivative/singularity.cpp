// A derivative of order n exists only if the curve's deviation from a polynomial of degree n over a
// step h is o(hⁿ). The order of that deviation is measured at the smallest steps at which it
// exceeds the noise, so the result does not depend on a constant added to the function.

#include "derivative/singularity.hpp"

#include <array>

#include "derivative/adaptive.hpp"
#include "derivative/richardson.hpp"

namespace isograd::differences {
namespace {

constexpr double step_ratio = 4;
// For each order n, step_ratio^(n + 0.1): the least growth of the deviation that counts as o(hⁿ).
constexpr std::array min_deviation_ratios{4.6, 18.4};
// For each order, half the sum of the magnitudes of the weights in the deviation.
constexpr std::array noise_gains{4.0, 65.0};
// For each order, the multiple of its error at which a smooth curve's deviation has shown its
// order.
constexpr std::array significant_deviations{128.0, 1024.0};
constexpr int max_refinements = 8;

struct Side {
  const Curve& curve;
  const Neighbourhood& near;
  std::size_t order;
  double sign;

  // Samples x and order + 1 geometric steps from `step`. Returns the distance of the last value
  // from the polynomial through the others, by Newton's divided differences.
  Estimate compute_deviation(double step) const {
    std::array<double, 4> offsets{};
    std::array<double, 4> differences{};
    const std::size_t last = order + 1;
    double size = std::abs(curve.value);
    double requested = step;
    for (std::size_t index = 1; index <= last; ++index, requested *= step_ratio) {
      const double taken = step_taken(curve.x, requested);
      const double value = curve.function(curve.x + sign * taken);
      offsets[index] = taken / step;
      differences[index] = value - curve.value;
      size = std::max(size, std::abs(value));
    }
    double product = 1;
    for (std::size_t level = 0; level < last; ++level) {
      for (std::size_t index = level + 1; index <= last; ++index) {
        differences[index] =
            (differences[index] - differences[level]) / (offsets[index] - offsets[level]);
      }
      product *= offsets[last] - offsets[level];
    }
    return {std::abs(differences[last] * product),
            noise_gains[order - 1] * value_error(curve, near, size)};
  }

  bool is_higher_order(const Estimate& fine, const Estimate& coarse) const {
    return coarse.value - coarse.error >
           min_deviation_ratios[order - 1] * (fine.value + fine.error);
  }

  bool is_singular() const {
    const double min_step =
        std::max(2 * epsilon * std::abs(curve.x), std::numeric_limits<double>::min());
    const double first_step = std::max(near.width / 16, step_ratio * step_ratio * min_step);
    const Estimate first = compute_deviation(first_step);

    // Decreases the step until the deviation is noise.
    Estimate coarse = first;
    double step = first_step / step_ratio;
    for (int count = 0; count < max_refinements && step >= min_step && coarse.value > coarse.error;
         ++count, step /= step_ratio) {
      const Estimate fine = compute_deviation(step);
      if (!std::isfinite(fine.value) || is_higher_order(fine, coarse)) {
        return false;
      }
      coarse = fine;
    }

    // Increases the step until the deviation is significant.
    Estimate fine = first;
    for (step = first_step * step_ratio; std::isfinite(fine.value) && step <= longest_step(curve.x);
         step *= step_ratio) {
      if (fine.value > significant_deviations[order - 1] * fine.error) {
        return true;
      }
      coarse = compute_deviation(step);
      if (is_higher_order(fine, coarse)) {
        return false;
      }
      fine = coarse;
    }
    return false;
  }
};

}  // namespace

bool is_singular(const Curve& curve, const Neighbourhood& near, std::size_t order) {
  // The roughness of a feature is part of the function, not noise.
  Neighbourhood measured = near;
  if (near.roughness == Roughness::feature) {
    measured.noise = 0;
  }
  return Side{curve, measured, order, 1}.is_singular() ||
         Side{curve, measured, order, -1}.is_singular();
}

}  // namespace isograd::differences
