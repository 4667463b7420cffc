#pragma once

#include <cstddef>
#include <span>

#include <isograd/derivative.hpp>

#include "derivative/adaptive.hpp"

namespace isograd::differences {

// Checked options, with their defaults filled in.
class Settings {
 public:
  // `order` is that of the derivative.
  explicit Settings(const DerivativeOptions& options, int order = 1);

  Difference method() const { return method_; }
  double precision() const { return precision_; }

  // The step really taken from x by the method's fixed formula.
  double step(double x) const { return step_taken(x, std::max(given_, share_ * assumed_scale(x))); }

  // Splits 0 to count - 1 into stretches and calls body(first, last) for each, in parallel if that
  // is allowed. Returns the sum of the results, which count evaluations.
  std::size_t share_out(std::size_t count,
                        runtime::FunctionRef<std::size_t(std::size_t, std::size_t)> body) const;

 private:
  Difference method_;
  double precision_;
  // One of these two is zero.
  double given_;
  double share_ = 0;
  const Engine* engine_;
};

void require_finite(std::span<const double> point);
void require_size(const char* what, std::size_t size, std::size_t expected);

// The slope at x, where the function has `value`, by the method of the settings. A central
// difference does not read `value`. The caller counts the evaluations.
Derivative slope(runtime::FunctionRef<double(double)> function, double x, double value,
                 const Settings& settings);

// The outcome of a fixed formula, which has no error estimate.
inline Derivative unjudged(double value) {
  return {value, not_a_number, std::isfinite(value)};
}

// Gathers the entries of a matrix and the evaluations that they took.
Derivatives gather(std::span<const Derivative> entries, std::size_t rows, std::size_t columns,
                   std::size_t evaluations);

}  // namespace isograd::differences
