#include "optimize/path.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "optimize/descent.hpp"
#include "optimize/vectors.hpp"

namespace isograd::optimize {
namespace {

// Up to this many variables, the error of a profile is also estimated along each axis.
constexpr std::size_t max_axis_count = 32;
constexpr double no_target = -std::numeric_limits<double>::infinity();

}  // namespace

Path::Path(Problem& problem, std::span<const double> scales, std::size_t index)
    : problem_(problem), scales_(scales), index_(index), direction_(scales.size()) {
  direction_[index] = 1;
}

Path Path::make_line(Problem& problem, std::span<const double> scales,
                     std::span<const double> direction) {
  std::size_t index = 0;
  for (std::size_t j = 1; j < direction.size(); ++j) {
    if (std::abs(direction[j]) / scales[j] > std::abs(direction[index]) / scales[index]) {
      index = j;
    }
  }
  Path line(problem, scales, index);
  std::ranges::transform(direction, line.direction_.begin(),
                         [&](double entry) { return entry / direction[index]; });
  return line;
}

Path Path::make_profile(Problem& problem, std::span<const double> scales, std::size_t index,
                        std::uint64_t max_steps) {
  Path profile(problem, scales, index);
  profile.max_steps_ = max_steps;
  return profile;
}

PathSample Path::sample_at(std::span<const double> point) const {
  return evaluate(minimize_other_variables({point.begin(), point.end()}, no_target));
}

PathSample Path::move_to(const PathSample& from, double position) const {
  std::vector<double> point = from.point;
  add_scaled(point, position - get_position(from), direction_);
  point[index_] = position;
  // Where the function is constant, numerical gradients are slow and find nothing.
  if (max_steps_ && all_finite(point) && problem_.value(point) == from.value) {
    return evaluate(std::move(point));
  }
  return sample_at(point);
}

PathSample Path::sample_midpoint(const PathSample& first, const PathSample& second,
                                 double target_value) const {
  std::vector<double> point(first.point.size());
  std::ranges::transform(first.point, second.point, point.begin(),
                         [](double a, double b) { return std::midpoint(a, b); });
  return evaluate(minimize_other_variables(std::move(point), target_value));
}

PathSample Path::evaluate(std::vector<double> point) const {
  PathSample sample{std::move(point)};
  if (all_finite(sample.point)) {
    sample.value = problem_.value(sample.point);
  }
  if (std::isfinite(sample.value)) {
    sample.error = estimate_error(sample);
  }
  return sample;
}

std::vector<double> Path::minimize_other_variables(std::vector<double> point,
                                                   double target_value) const {
  if (!max_steps_ || !all_finite(point) || problem_.value(point) < target_value) {
    return point;
  }
  // Powers of two make the change of variables exact.
  std::vector<double> units(point.size());
  std::ranges::transform(point, scales_, units.begin(), [](double coordinate, double scale) {
    return std::ldexp(1.0, std::ilogb(std::max(std::abs(coordinate), scale)));
  });
  ScaledObjective objective(problem_, units, index_);
  Run run{.start = std::vector<double>(point.size()),
          .optimizer = Optimizer::lbfgs,
          .epochs = *max_steps_,
          .tolerance = std::numeric_limits<double>::min(),
          .first_step = 1e-3};
  std::ranges::transform(point, units, run.start.begin(), std::divides());
  const Observers observers{
      .callback = [&](std::size_t, const Progress& progress, auto, const auto&) {
        return progress.value >= target_value;
      }};
  return objective.reported(descend(objective, {&run, 1}, observers)[0].point);
}

// Second differences over tiny relative steps measure the rounding error. On a profile, any
// decrease that the other variables still allow measures the error of the minimization.
double Path::estimate_error(const PathSample& sample) const {
  std::vector<double> perturbation = make_pseudorandom_direction(sample.point.size());
  std::ranges::transform(perturbation, sample.point, perturbation.begin(), std::multiplies());
  std::vector<double> point;
  const auto compute_change = [&](double step) {
    point = sample.point;
    add_scaled(point, step, perturbation);
    return problem_.value(point) - sample.value;
  };
  const double min_step = 16 * problem_.precision();
  double rounding = 8 * problem_.precision() * std::abs(sample.value);
  for (const double step : {min_step, 3 * min_step, 9 * min_step}) {
    rounding = std::fmax(rounding, 2 * std::abs(compute_change(step) + compute_change(-step)));
  }
  if (!max_steps_) {
    return rounding;
  }
  perturbation[index_] = 0;
  const auto find_decrease = [&] {
    double decrease = 0;
    for (double step = min_step; step <= 1; step *= 4) {
      const double change = std::fmin(compute_change(step), compute_change(-step));
      if (!(change <= rounding)) {
        break;
      }
      decrease = std::max(decrease, -change);
    }
    return decrease;
  };
  double decrease = find_decrease();
  for (std::size_t j = 0; perturbation.size() <= max_axis_count && j < perturbation.size(); ++j) {
    std::ranges::fill(perturbation, 0.0);
    perturbation[j] = sample.point[j];
    decrease += j == index_ ? 0 : find_decrease();
  }
  return std::max(rounding, 4 * decrease);
}

}  // namespace isograd::optimize
