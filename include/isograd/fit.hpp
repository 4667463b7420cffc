#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <isograd/dataset.hpp>
#include <isograd/descent.hpp>
#include <isograd/engine.hpp>
#include <isograd/gradient.hpp>
#include <isograd/model.hpp>

namespace isograd {

/// `automatic` takes the fastest way to the exact least-squares answer; the others descend.
enum class Driver { automatic, full_batch, mini_batch, sgd };

/// Where a descent's gradients come from.
enum class GradientMethod {
  automatic,  ///< `moments` when the shape and the options make that cheaper, else `stream`.
  stream,     ///< The rows, on every step.
  moments,    ///< One pass, then O(features²) a step. Full-batch only.
  numerical,  ///< Central differences over the rows, on every step.
};

/// The spelling that the command line uses, such as "auto" or "mini-batch".
std::string_view name(Driver driver);
std::string_view name(GradientMethod method);
std::string_view name(Shuffle shuffle);
std::string_view name(Loss loss);

/// A descent between two steps. Resumed, it ends with the bits of an unbroken run, on any engine.
struct Checkpoint {
  /// Digests of the rows and of the options that decide the result; resuming checks both.
  std::uint64_t data_digest = 0;
  std::uint64_t options_digest = 0;
  /// The steps taken so far.
  std::uint64_t step = 0;
  /// The state of the run, to be stored exactly. Some numbers may be infinite or NaN.
  std::vector<std::uint64_t> counters = {};
  std::vector<double> numbers = {};
};

struct FitOptions {
  /// With `automatic`, a batch size of 1 means SGD, a larger one (or a shuffle) mini-batch, and any
  /// other descent option full-batch.
  Driver driver = Driver::automatic;
  /// Gives the textbook update, on the columns as they are. Without it, the driver standardises
  /// them implicitly and derives a safe rate and schedule.
  std::optional<double> learning_rate = {};
  /// Alone, or with a tolerance of 0, exactly this many. With a tolerance, a cap.
  std::optional<std::uint64_t> epochs = {};
  /// Stops once the gradient's norm is below this; in standardised units without a learning rate.
  /// The default test of full-batch does not depend on the data's units.
  std::optional<double> tolerance = {};
  /// 256 by default. A batch's gradient is its mean, and the last batch may be short.
  std::optional<std::size_t> batch_size = {};
  /// `rows` by default.
  std::optional<Shuffle> shuffle = {};
  /// For the shuffle and the validation split.
  std::uint64_t seed = 0;
  GradientMethod gradient = GradientMethod::automatic;
  /// The step of a numerical gradient.
  std::optional<double> step = {};
  Loss loss = Loss::mse;
  /// `plain` by default.
  std::optional<Optimizer> optimizer = {};
  /// By default `inverse_time` with a decay, `linear` for stochastic runs with no learning rate,
  /// and otherwise `constant`.
  std::optional<Schedule> schedule = {};
  std::optional<double> decay = {};

  /// Add l2·Σw² and l1·Σ|w| to the loss, on the reported coefficients and never on the intercept.
  double l2 = 0;
  double l1 = 0;
  /// Fits powers 1 to this of each feature; see Model::indicator_features.
  std::size_t degree = 1;
  bool intercept = true;

  /// The share of the rows, up to 0.5, that is held out, evenly through the data. A descent stops
  /// after `patience` epochs with no gain on them, and returns its best epoch.
  double validation = 0;
  std::uint64_t patience = 10;
  /// A warm start: one model for each target.
  std::vector<Model> start = {};

  /// By default, `automatic` reports standard errors for up to 256 terms.
  std::optional<bool> standard_errors = {};
  /// False saves a stochastic run the passes that measure its MSE, R² and gradient norm.
  bool score = true;
  /// Keeps the start and each epoch's end or, with history_every, each so many steps.
  bool history = false;
  std::optional<std::uint64_t> history_every = {};

  /// A descent calls this at each epoch's end and within long epochs, with the parameters as in
  /// the history. `automatic` has no iterates to show and never calls it.
  Callback callback = {};
  /// Called about this many seconds apart during a descent, and when `callback` stops it.
  std::function<void(const Checkpoint&)> on_checkpoint = {};
  double checkpoint_seconds = 10;
  /// Goes on from here. A checkpoint of other data or other options is a DataError.
  std::optional<Checkpoint> resume = {};

  /// What notices and errors call the features; x1, x2, … by default.
  std::vector<std::string> feature_names = {};
};

/// How a fit did on one target. Its numbers are NaN when they were not measured.
struct TargetFit {
  /// The last iterate, which is no answer unless the status says so; see FitResult::model.
  Model last_iterate;
  /// On the rows that were fitted, without penalties, whichever Loss was minimised.
  double mse = 0;
  /// Absent when the target is constant.
  std::optional<double> r_squared = {};
  std::optional<double> validation_mse = {};
  /// Of an unpenalised exact fit with more rows than independent parameters. NaN for a parameter
  /// that the data does not determine. Weights count as relative precisions.
  std::optional<Parameters> standard_errors = {};
};

/// The settings that a fit really used.
struct FitSettings {
  Driver driver = Driver::automatic;
  GradientMethod gradient = GradientMethod::stream;
  /// How `automatic` found its answer, such as "moments"; empty for a descent.
  std::string_view solver = {};
  /// The first rate, when there was one; in standardised units if `standardised`.
  std::optional<double> learning_rate = {};
  bool standardised = false;
  std::size_t batch_size = 0;
  Shuffle shuffle = Shuffle::none;
  Optimizer optimizer = Optimizer::plain;
  Schedule schedule = Schedule::constant;
};

struct FitResult {
  Status status = Status::completed;
  /// Why it ended and, without an answer, what to try.
  std::string message;
  /// Facts that the user should know, such as which columns depend on others.
  std::vector<std::string> notices;
  std::vector<TargetFit> targets;
  /// The rows that were fitted, and those held out.
  std::size_t rows = 0;
  std::size_t validation_rows = 0;
  /// For `automatic`, the passes over the data and the solver's steps.
  std::uint64_t epochs = 0;
  std::uint64_t steps = 0;
  /// At the end, in the units that the descent stepped in; NaN when it was not measured.
  double gradient_norm = 0;
  FitSettings settings;
  /// Parameters are the coefficients, then the intercept if there is one, for each target in turn.
  /// Losses are in the data's units; with several standardised targets, in those targets' units.
  History history;
  /// How many of `rows` have a weight of 0, and so had no effect.
  std::size_t zero_weight_rows = 0;

  /// The fitted model. Throws Error, with `message`, when the fit has no answer.
  const Model& model(std::size_t target = 0) const;
};

/// Fits a model to each target; with no options, by exact least squares. Throws ArgumentError for
/// options that make no sense, and DataError, naming the row, for NaN, infinity, a negative weight,
/// or an outlier so large that double coefficients cannot reach the least MSE. Rows of weight 0 may
/// hold any values.
FitResult fit(const Engine& engine, const Data& data, const FitOptions& options = {});

/// The options in which runs that are trained together may differ.
struct Variant {
  std::optional<double> learning_rate = {};
  double l2 = 0;
  double l1 = 0;
};

/// A fit for each variant, with the bits that it would have alone. Descents with learning rates
/// share every pass over the data. There are no checkpoints.
std::vector<FitResult> fit_each(const Engine& engine, const Data& data,
                                std::span<const Variant> variants, const FitOptions& options = {});

/// Exact least squares over chunks of rows that are seen once, in O(terms²) memory.
class IncrementalFit {
 public:
  /// Takes the options of the `automatic` driver, but no validation split.
  explicit IncrementalFit(const Engine& engine, const FitOptions& options = {});
  IncrementalFit(IncrementalFit&&) noexcept;
  IncrementalFit& operator=(IncrementalFit&&) noexcept;
  ~IncrementalFit();

  /// Adds rows with the same columns as the first chunk. If it throws, nothing was added.
  void add(const Data& chunk);

  /// The fit to all the rows so far.
  FitResult result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace isograd
