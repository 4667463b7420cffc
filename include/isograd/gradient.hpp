#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <isograd/dataset.hpp>
#include <isograd/engine.hpp>
#include <isograd/parameters.hpp>

// The loss and gradient of a linear model, in one pass over the caller's rows. Results have the
// same bits on every instruction set, thread count and layout. Shapes that do not agree throw
// ArgumentError; NaN in the data gives NaN.
namespace isograd {

/// (1/n)·Σr² or (1/2n)·Σr². With row weights, Σw·r² over Σw.
enum class Loss { mse, half_mse };

struct GradientOptions {
  Loss loss = Loss::mse;
  /// Takes the mean over these rows alone, in this order. A row may come more than once.
  std::optional<std::span<const std::uint64_t>> rows = {};
};

/// Returns the loss and fills `gradient`. Once it has run on a shape, it allocates nothing.
double mse_gradient(const Engine& engine, const Data& data, const Parameters& parameters,
                    Parameters& gradient, const GradientOptions& options = {});

struct Evaluation {
  double loss = 0;
  Parameters gradient;
};

/// The loss and gradient at many points in one pass, each with the bits of a call of its own. The
/// data has one target that they share, or one for each point.
std::vector<Evaluation> mse_gradients(const Engine& engine, const Data& data,
                                      std::span<const Parameters> points,
                                      const GradientOptions& options = {});

struct Perturbation {
  /// (f(p + h) − f(p − h))/2h, or else (f(p + h) − f(p))/h.
  bool central = true;
  /// h. By default it suits the method, the data's type and the size of each parameter.
  std::optional<double> step = {};
};

/// As mse_gradient, but by finite differences of the squared residuals, all in one pass.
double numerical_mse_gradient(const Engine& engine, const Data& data, const Parameters& parameters,
                              Parameters& gradient, const Perturbation& perturbation = {},
                              const GradientOptions& options = {});

/// The loss alone.
double mse(const Engine& engine, const Data& data, const Parameters& parameters,
           const GradientOptions& options = {});

/// 1 − MSE/variance of the target; absent when the target is constant.
std::optional<double> r_squared(const Engine& engine, const Data& data,
                                const Parameters& parameters);

/// Fills `predictions` with one value for each row, computed in double. Targets are not needed.
void predict(const Engine& engine, const Data& data, const Parameters& parameters,
             std::span<double> predictions);

/// `points` evenly spaced values of one parameter, from `low` to `high`.
struct Axis {
  /// A weight's index, or the number of features for the intercept.
  std::size_t parameter = 0;
  double low = 0;
  double high = 1;
  std::size_t points = 2;
};

/// The loss over a grid of two parameters, with the others as in `centre`. The loss at point i of
/// `across` and point j of `down` is at [j · across.points + i].
std::vector<double> mse_landscape(const Engine& engine, const Data& data, const Parameters& centre,
                                  const Axis& across, const Axis& down,
                                  const GradientOptions& options = {});

}  // namespace isograd
