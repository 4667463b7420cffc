#include <isograd/derivative.hpp>

#include <string>

#include <isograd/error.hpp>

#include "derivative/moving_point.hpp"
#include "derivative/settings.hpp"
#include "runtime/float_mode.hpp"

namespace isograd {

using namespace differences;

namespace {

// The slopes along the variables from `offset` on, one for each entry. Returns the evaluations.
std::size_t fill_slopes(const Function& function, std::span<const double> point, std::size_t offset,
                        std::span<Derivative> entries, const DerivativeOptions& options) {
  const runtime::FloatMode mode;
  const Settings settings(options);
  require_finite(point);
  const bool needs_value = settings.method() != Difference::central;
  const double value = needs_value ? function(point) : not_a_number;
  const auto fill = [&](std::size_t first, std::size_t last) {
    MovingPoint moving(function, point);
    for (std::size_t index = first; index < last; ++index) {
      entries[index] = slope(moving.along(offset + index), point[offset + index], value, settings);
    }
    return moving.evaluations();
  };
  return settings.share_out(entries.size(), fill) + (needs_value ? 1 : 0);
}

}  // namespace

std::string_view name(Difference method) {
  switch (method) {
    case Difference::forward:
      return "forward";
    case Difference::central:
      return "central";
    default:
      return "auto";
  }
}

bool Derivatives::all_reliable() const {
  return std::find(reliable.begin(), reliable.end(), false) == reliable.end();
}

Derivative derivative(const ScalarFunction& function, double x, const DerivativeOptions& options) {
  const auto of_point = [&](std::span<const double> point) { return function(point[0]); };
  return partial_derivative(of_point, {&x, 1}, 0, options);
}

Derivative partial_derivative(const Function& function, std::span<const double> point,
                              std::size_t variable, const DerivativeOptions& options) {
  if (variable >= point.size()) {
    throw ArgumentError("there is no variable at index " + std::to_string(variable) +
                        " in a point of size " + std::to_string(point.size()));
  }
  Derivative result;
  const std::size_t evaluations = fill_slopes(function, point, variable, {&result, 1}, options);
  result.evaluations = evaluations;
  return result;
}

Derivatives gradient(const Function& function, std::span<const double> point,
                     const DerivativeOptions& options) {
  std::vector<Derivative> entries(point.size());
  const std::size_t evaluations = fill_slopes(function, point, 0, entries, options);
  return gather(entries, 1, point.size(), evaluations);
}

GradientCheck check_gradient(const Function& function, std::span<const double> point,
                             std::span<const double> claimed, double tolerance,
                             const DerivativeOptions& options) {
  const runtime::FloatMode mode;
  require_size("the claimed gradient", claimed.size(), point.size());
  if (!(tolerance >= 0 && std::isfinite(tolerance))) {
    throw ArgumentError("the tolerance of a gradient check must be finite and not negative");
  }
  GradientCheck check{.numerical = gradient(function, point, options)};
  for (std::size_t variable = 0; variable < point.size(); ++variable) {
    const double value = check.numerical.values[variable];
    const double error = check.numerical.errors[variable];
    const double allowed = tolerance * std::abs(value) + (std::isnan(error) ? 0 : error);
    if (!check.numerical.reliable[variable]) {
      check.undecided.push_back(variable);
    } else if (!(std::abs(claimed[variable] - value) <= allowed)) {
      check.wrong.push_back(variable);
    }
  }
  return check;
}

}  // namespace isograd
