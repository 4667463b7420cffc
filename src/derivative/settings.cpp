#include "derivative/settings.hpp"

#include <atomic>
#include <string>

#include <isograd/error.hpp>

#include "derivative/adaptive.hpp"
#include "runtime/parallel.hpp"

namespace isograd::differences {

Settings::Settings(const DerivativeOptions& options, int order)
    : method_(options.method),
      precision_(options.precision.value_or(epsilon)),
      given_(options.step.value_or(0)),
      engine_(options.engine && options.thread_safe ? &*options.engine : nullptr) {
  if (options.step && !(given_ > 0 && std::isfinite(given_))) {
    throw ArgumentError("the step of a difference must be positive and finite");
  }
  if (!(precision_ > 0 && precision_ < 1)) {
    throw ArgumentError("the precision of a function must be above 0 and below 1");
  }
  precision_ = std::max(precision_, epsilon);
  if (!options.step) {
    // The five-point formula of `automatic` could take a longer step, but this one leaves a margin
    // for functions that change faster than is assumed.
    const int accuracy = method_ == Difference::forward   ? 1
                         : method_ == Difference::central ? 2
                                                          : 3;
    share_ = balanced_step(precision_, order + accuracy);
  } else if (method_ == Difference::automatic) {
    method_ = Difference::central;
  }
}

std::size_t Settings::share_out(
    std::size_t count, runtime::FunctionRef<std::size_t(std::size_t, std::size_t)> body) const {
  if (engine_ == nullptr) {
    return body(0, count);
  }
  const std::size_t stretches = std::min(count, 8 * engine_->threads());
  std::atomic<std::size_t> total = 0;
  runtime::parallel_for(*engine_, stretches, [&](std::size_t stretch) {
    total += body(count * stretch / stretches, count * (stretch + 1) / stretches);
  });
  return total;
}

void require_finite(std::span<const double> point) {
  for (std::size_t index = 0; index < point.size(); ++index) {
    if (!std::isfinite(point[index])) {
      throw ArgumentError("the point's coordinate at index " + std::to_string(index) +
                          " is not finite");
    }
  }
}

void require_size(const char* what, std::size_t size, std::size_t expected) {
  if (size != expected) {
    throw ArgumentError(std::string(what) + " has " + std::to_string(size) + " entries, not " +
                        std::to_string(expected));
  }
}

Derivative slope(runtime::FunctionRef<double(double)> function, double x, double value,
                 const Settings& settings) {
  if (settings.method() == Difference::automatic) {
    const Curve curve{function, x, value, settings.precision()};
    return std::isfinite(value) ? adaptive_slope(curve, survey(curve)) : undefined;
  }
  const double step = settings.step(x);
  const double above = function(x + step);
  if (settings.method() == Difference::forward) {
    return unjudged((above - value) / ((x + step) - x));
  }
  return unjudged((above - function(x - step)) / (2 * step));
}

Derivatives gather(std::span<const Derivative> entries, std::size_t rows, std::size_t columns,
                   std::size_t evaluations) {
  Derivatives result{.rows = rows, .columns = columns, .evaluations = evaluations};
  result.values.reserve(entries.size());
  result.errors.reserve(entries.size());
  for (const Derivative& entry : entries) {
    result.values.push_back(entry.value);
    result.errors.push_back(entry.error);
    result.reliable.push_back(entry.reliable);
  }
  return result;
}

}  // namespace isograd::differences
