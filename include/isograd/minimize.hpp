#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <isograd/derivative.hpp>
#include <isograd/descent.hpp>

// Descent on any function. Outside its domain a callable returns NaN or +infinity; whatever it
// throws reaches the caller. Options that make no sense throw an ArgumentError.

namespace isograd {

/// Returns the value at `point` and writes all of `gradient`.
using FunctionWithGradient =
    std::function<double(std::span<const double> point, std::span<double> gradient)>;

/// A function that takes, and computes in, single precision.
using FloatFunction = std::function<double(std::span<const float>)>;

struct MinimizeOptions {
  /// By default `plain` when there is a learning rate, and otherwise `lbfgs`.
  std::optional<Optimizer> optimizer = {};
  /// Without one, a line search finds the length of each step.
  std::optional<double> learning_rate = {};
  /// By default `inverse_time` when there is a decay, and otherwise `constant`. Its t counts steps.
  std::optional<Schedule> schedule = {};
  double decay = 0;
  /// Alone, or with a tolerance of 0, exactly this many updates. With a tolerance, a cap, which is
  /// 100,000 by default.
  std::optional<std::uint64_t> steps = {};
  /// Stops when the gradient's norm is below this. The default stop looks at the distance that is
  /// left to go instead, so it does not depend on the function's units.
  std::optional<double> tolerance = {};
  /// How a numerical gradient is taken. Its `precision` also applies beside a supplied gradient.
  DerivativeOptions derivative = {};
  /// Keeps the start, every `history_every`-th step and the end.
  bool history = false;
  std::uint64_t history_every = 1;
  /// Called after each step.
  Callback callback = {};
};

struct Minimum {
  Status status = Status::completed;
  /// Why the run ended, and what to try when it has no answer.
  std::string message = {};
  /// The last iterate, whatever the status.
  std::vector<double> point = {};
  double value = 0;
  double gradient_norm = 0;
  std::uint64_t steps = 0;
  /// Calls of the function, with those for numerical gradients and for checking the answer.
  std::uint64_t evaluations = 0;
  /// The one that was used.
  Optimizer optimizer = Optimizer::lbfgs;
  History history = {};
};

/// Descends from `start` to a local minimum, on a numerical gradient or on the function's own.
Minimum minimize(const Function& function, const std::vector<double>& start,
                 const MinimizeOptions& options = {});
Minimum minimize(const FunctionWithGradient& function, const std::vector<double>& start,
                 const MinimizeOptions& options = {});

/// The same, with differences and a stopping test that suit single precision.
Minimum minimize_float(const FloatFunction& function, const std::vector<double>& start,
                       const MinimizeOptions& options = {});

/// Sends a callable that only takes floats to minimize_float.
template <class Callable>
  requires(!std::invocable<Callable&, std::span<const double>> &&
           std::invocable<Callable&, std::span<const float>>)
Minimum minimize(Callable function, const std::vector<double>& start,
                 const MinimizeOptions& options = {}) {
  return minimize_float(std::move(function), start, options);
}

struct Minima {
  /// One for each start, in their order.
  std::vector<Minimum> runs = {};
  /// Indices into `runs`, one for each distinct minimum that a run converged to, lowest first.
  std::vector<std::size_t> distinct = {};
  /// The index of the lowest run that has an answer, or 0 when none has.
  std::size_t best = 0;
};

/// Runs from each start in turn. A callback that returns false ends only the run at hand.
Minima minimize_from_each(const Function& function, const std::vector<std::vector<double>>& starts,
                          const MinimizeOptions& options = {});
Minima minimize_from_each(const FunctionWithGradient& function,
                          const std::vector<std::vector<double>>& starts,
                          const MinimizeOptions& options = {});

}  // namespace isograd
