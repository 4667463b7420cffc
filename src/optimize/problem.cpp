#include "optimize/problem.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include <isograd/error.hpp>

#include "derivative/step.hpp"
#include "optimize/vectors.hpp"

namespace isograd::optimize {
namespace {

constexpr double small_share = 1e-3;
constexpr double infinity = std::numeric_limits<double>::infinity();

void validate(bool has_function, const DerivativeOptions& options) {
  if (!has_function) {
    throw ArgumentError("the function to minimise is empty");
  }
  if (options.precision && !(*options.precision > 0 && *options.precision < 1)) {
    throw ArgumentError("the precision must lie between 0 and 1");
  }
}

}  // namespace

Problem::Problem(const Function& function, const DerivativeOptions& options)
    : function_(&function), options_(options) {
  validate(function != nullptr, options);
}

Problem::Problem(const FunctionWithGradient& function, const DerivativeOptions& options)
    : with_gradient_(&function), options_(options) {
  validate(function != nullptr, options);
}

double Problem::value(std::span<const double> point) {
  ++evaluations_;
  if (function_ != nullptr) {
    return (*function_)(point);
  }
  unused_gradient_.resize(point.size());
  return (*with_gradient_)(point, unused_gradient_);
}

double Problem::evaluate(std::span<const double> point, std::span<double> gradient) {
  if (function_ == nullptr) {
    ++evaluations_;
    return (*with_gradient_)(point, gradient);
  }
  const double result = value(point);
  if (std::isfinite(result) && all_finite(point)) {
    evaluations_ += quick_gradient(*function_, point, gradient, options_);
  } else {
    std::ranges::fill(gradient, std::numeric_limits<double>::quiet_NaN());
  }
  return result;
}

bool Problem::has_vanishing_step(std::span<const double> point) const {
  return function_ != nullptr && options_.step && std::ranges::any_of(point, [&](double x) {
           return differences::step_taken(x, *options_.step) == 0;
         });
}

ProblemObjective::ProblemObjective(Problem& problem, std::span<const double> start,
                                   bool by_distance)
    : problem_(problem), start_(start), by_distance_(by_distance), extents_(start.size()) {}

void ProblemObjective::evaluate(std::span<const double> points, std::span<double> values,
                                std::span<double> gradients) {
  values[0] = problem_.evaluate(points, gradients);
}

double ProblemObjective::stationarity(std::span<const double> point,
                                      std::span<const double> gradient) const {
  for (std::size_t j = 0; j < point.size(); ++j) {
    extents_[j] = std::max(extents_[j], std::abs(point[j]));
    largest_extent_ = std::max(largest_extent_, extents_[j]);
  }
  if (!by_distance_) {
    return norm(gradient);
  }
  const double left = distance_left(point, gradient);
  last_point_.assign(point.begin(), point.end());
  last_gradient_.assign(gradient.begin(), gradient.end());
  return left;
}

// Newton's step g/λ, with the curvature λ that the last step met if that step was short.
double ProblemObjective::distance_left(std::span<const double> point,
                                       std::span<const double> gradient) const {
  if (norm(gradient) == 0) {
    return 0;
  }
  if (last_point_.empty()) {
    return infinity;
  }
  const double step = distance(point, last_point_);
  const double change = distance(gradient, last_gradient_);
  if (step == 0 || change == 0) {
    return infinity;
  }
  double left = 0;
  for (std::size_t j = 0; j < point.size(); ++j) {
    // A start of zero says nothing of a variable's size, and noise alone may have moved it.
    const double least = start_[j] == 0 ? small_share * small_share * largest_extent_ : 0;
    const double unit = std::max(scale(j, point[j]), least);
    if (std::abs(point[j] - last_point_[j]) > small_share * unit) {
      return infinity;
    }
    left = std::max(left, std::abs(gradient[j]) / change * (step / unit));
  }
  return left;
}

// The share is capped, or else a start at 1e20 would pass off 1e5 as zero.
double ProblemObjective::scale(std::size_t j, double position) const {
  const double extent = extents_[j] > 0 ? extents_[j] : largest_extent_;
  return std::max(std::abs(position), small_share * (extent > 0 ? std::min(extent, 1.0) : 1));
}

std::vector<double> ProblemObjective::scales(std::span<const double> point) const {
  std::vector<double> result(point.size());
  for (std::size_t j = 0; j < point.size(); ++j) {
    result[j] = scale(j, point[j]);
  }
  return result;
}

void ScaledObjective::evaluate(std::span<const double> points, std::span<double> values,
                               std::span<double> gradients) {
  values[0] = problem_.evaluate(reported(points), gradients);
  std::ranges::transform(gradients, units_, gradients.begin(), std::multiplies());
  if (fixed_index_) {
    gradients[*fixed_index_] = 0;
  }
}

std::vector<double> ScaledObjective::reported(std::span<const double> point) const {
  std::vector<double> result(size());
  std::ranges::transform(point, units_, result.begin(), std::multiplies());
  return result;
}

}  // namespace isograd::optimize
