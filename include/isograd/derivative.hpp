#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <isograd/engine.hpp>

// Numerical derivatives of any callable. Outside its domain a callable returns NaN or infinity;
// whatever it throws reaches the caller.

namespace isograd {

using ScalarFunction = std::function<double(double)>;
using Function = std::function<double(std::span<const double>)>;
/// Writes all of `values` for one point.
using VectorFunction = std::function<void(std::span<const double> point, std::span<double> values)>;
/// Sets values[i] = f(points[i]) for a function of one variable.
using BlockFunction = std::function<void(std::span<const double> points, std::span<double> values)>;

enum class Difference {
  automatic,  ///< Chooses its own steps and extrapolates; `central` when a step is given.
  forward,    ///< (f(x + h) − f(x)) / h
  central,    ///< (f(x + h) − f(x − h)) / 2h
};

/// "auto", "forward" or "central".
std::string_view name(Difference method);

struct DerivativeOptions {
  Difference method = Difference::automatic;
  /// The h of a forward or central difference, which divides by the step really taken once x + h is
  /// rounded. By default, the power of `precision` that suits the formula, times max(|x|, 1).
  std::optional<double> step = {};
  /// The relative error of the callable's values, such as 1e-7 if it computes in float. `automatic`
  /// measures it, so stating it only saves evaluations; the other methods assume a double's.
  std::optional<double> precision = {};
  /// Coordinates and blocks run on the engine's threads when the callable is also `thread_safe`.
  std::optional<Engine> engine = {};
  bool thread_safe = false;
};

struct Derivative {
  /// NaN where the function is not finite, or a given step vanishes beside x.
  double value = 0;
  /// An estimated bound on the absolute error. NaN for `forward` and `central`, which make none.
  double error = 0;
  /// False at a kink, a jump or a pole, and where noise drowns the slope.
  /// For `forward` and `central`, only whether the value is finite.
  bool reliable = false;
  std::size_t evaluations = 0;
};

/// A matrix of derivatives in row-major order. A gradient has one row.
struct Derivatives {
  std::size_t rows = 0;
  std::size_t columns = 0;
  /// Entry by entry, as in Derivative.
  std::vector<double> values = {};
  std::vector<double> errors = {};
  std::vector<bool> reliable = {};
  std::size_t evaluations = 0;

  bool all_reliable() const;
};

Derivative derivative(const ScalarFunction& function, double x,
                      const DerivativeOptions& options = {});

Derivative partial_derivative(const Function& function, std::span<const double> point,
                              std::size_t variable, const DerivativeOptions& options = {});

Derivatives gradient(const Function& function, std::span<const double> point,
                     const DerivativeOptions& options = {});

/// One row for each of the function's `outputs`, one column for each variable.
Derivatives jacobian(const VectorFunction& function, std::span<const double> point,
                     std::size_t outputs, const DerivativeOptions& options = {});

/// Exactly symmetric. Except with `forward`, it needs room on both sides of the point.
Derivatives hessian(const Function& function, std::span<const double> point,
                    const DerivativeOptions& options = {});

/// A gradient without error estimates, for inner loops; returns the number of evaluations.
/// `automatic` takes four a variable, for about ten digits, and turns to gradient()'s search
/// only for a variable whose values do not look smooth. Memory is reused from call to call.
std::size_t quick_gradient(const Function& function, std::span<const double> point,
                           std::span<double> slopes, const DerivativeOptions& options = {});

/// The derivative at each of many points, by quick_gradient()'s methods; returns the number of
/// points evaluated. The callable gets blocks that fit in the cache. `slopes` may be `points`
/// itself, but may not overlap it otherwise.
std::size_t derivative_at_points(const BlockFunction& function, std::span<const double> points,
                                 std::span<double> slopes, const DerivativeOptions& options = {});

struct GradientCheck {
  /// Variables whose claimed slope differs from the numerical one by more than is allowed.
  std::vector<std::size_t> wrong = {};
  /// Variables whose numerical slope is not reliable, so that nothing can be said.
  std::vector<std::size_t> undecided = {};
  Derivatives numerical = {};

  bool passed() const { return wrong.empty() && undecided.empty(); }
};

/// Compares a hand-written gradient with gradient(). An entry may differ by the numerical error
/// estimate plus `tolerance` times its size.
GradientCheck check_gradient(const Function& function, std::span<const double> point,
                             std::span<const double> claimed, double tolerance = 1e-6,
                             const DerivativeOptions& options = {});

}  // namespace isograd
