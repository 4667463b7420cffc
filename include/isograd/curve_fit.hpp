#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <isograd/dataset.hpp>
#include <isograd/descent.hpp>
#include <isograd/engine.hpp>
#include <isograd/fit.hpp>
#include <isograd/model.hpp>

// Least squares for any model, linear in its parameters or not.

namespace isograd {

/// The most parameters that a curve may have.
inline constexpr std::size_t max_curve_parameters = 1024;

/// The features of up to 256 rows, as columns of double whatever the data's type and layout.
struct RowBlock {
  std::size_t rows = 0;
  std::size_t features = 0;
  const double* values = nullptr;
  std::size_t column_stride = 0;

  std::span<const double> column(std::size_t feature) const {
    return {values + feature * column_stride, rows};
  }
};

/// Writes all of `out`, which is NaN or infinite where the parameters are outside the model's
/// domain. Whatever it throws reaches the caller of isograd.
using CurveFunction = std::function<void(const RowBlock& block, std::span<const double> parameters,
                                         std::span<double> out)>;

/// A model. Each row's result must depend on that row and the parameters alone. Restarts evaluate
/// it anywhere within the bounds and, if it has one feature, also between the rows.
struct Curve {
  /// Sets out[i] to the prediction for row i.
  CurveFunction predict = {};
  /// Optional: sets out[j * block.rows + i] to the derivative of prediction i by parameter j. One
  /// that disagrees with numerical derivatives is an ArgumentError.
  CurveFunction jacobian = {};
  /// Whether both may run on several threads at once. Otherwise only the caller's thread is used.
  bool thread_safe = false;
};

struct CurveOptions {
  /// Empty, or a bound for each parameter, which may be infinite. Equal bounds fix a parameter. The
  /// model is never evaluated outside them.
  std::vector<double> lower = {};
  std::vector<double> upper = {};
  /// What notices and errors call the parameters; b1, b2, … by default.
  std::vector<std::string> parameter_names = {};
  /// The driver, history, callback and checkpoints, as for fit(). `automatic` is
  /// Levenberg–Marquardt, which takes all of these and, without turning into a descent, `epochs`
  /// (its most steps) and `tolerance` (on CurveResult::offset). Penalties, a degree, a validation
  /// split and a warm start belong to linear models and are refused.
  FitOptions fit = {};
};

struct CurveResult {
  Status status = Status::completed;
  /// Why it ended and, without an answer, what to try.
  std::string message;
  /// Facts that the user should know, such as which parameters the data cannot determine.
  std::vector<std::string> notices;
  /// No answer unless the status says so; see parameters().
  std::vector<double> last_iterate;
  /// Of a converged fit with rows to spare, and otherwise empty. Weights count as relative
  /// precisions. NaN for a parameter that is undetermined or held by a bound.
  std::vector<double> standard_errors;
  /// Row after row, with the squares of the standard errors on its diagonal.
  std::vector<double> covariance;
  /// The indices of the parameters that the data cannot determine.
  std::vector<std::size_t> undetermined;
  double mse = 0;
  /// Absent when the target is constant.
  std::optional<double> r_squared;
  /// ‖J·p‖/‖r‖ for the last Gauss–Newton step p. It has no units and vanishes at a minimum, where
  /// the residuals r do not; its square is the share of the MSE that the step promises to remove.
  double offset = 0;
  /// Of the loss, in the data's units. On many rows, this and the offset may date from before the
  /// last step, which is then too short to be worth new slopes.
  double gradient_norm = 0;
  std::size_t rows = 0;
  std::uint64_t epochs = 0;
  std::uint64_t steps = 0;
  FitSettings settings;
  /// For Levenberg–Marquardt, an epoch is a step and the rate is the damping.
  History history;
  /// How many of `rows` have a weight of 0, and so had no effect.
  std::size_t zero_weight_rows = 0;

  /// The fitted parameters. Throws Error, with `message`, when the fit has no answer.
  const std::vector<double>& parameters() const;
};

/// Minimises the MSE of a curve against one target, from `start` and, unless that selects a
/// minimum, from points scaled to the data. Throws ArgumentError for options that make no sense,
/// and DataError, naming the row, for unusable values or a model that is not finite at the start.
CurveResult fit_curve(const Engine& engine, const Data& data, const Curve& curve,
                      const std::vector<double>& start, const CurveOptions& options = {});

/// Fills `predictions` with one value for each row.
void predict(const Engine& engine, const Data& data, const Curve& curve,
             std::span<const double> parameters, std::span<double> predictions);

/// How well the curve fits data with one target. The MSE is NaN if a prediction is not finite.
Score score(const Engine& engine, const Data& data, const Curve& curve,
            std::span<const double> parameters);

}  // namespace isograd
