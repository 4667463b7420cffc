#include "regression/settings.hpp"

#include <algorithm>
#include <cmath>

#include "regression/checks.hpp"
#include "regression/moments.hpp"

namespace isograd {
namespace regression {
namespace {

void check_values(const FitOptions& options, const Shape& shape) {
  require_rows(shape.rows);
  require(shape.targets > 0, "the data has no target");
  require(shape.features > 0 || options.intercept,
          "with no feature and no intercept there is nothing to fit");
  require(options.degree >= 1 && options.degree <= max_degree, "the degree must be from 1 to 64");
  require(std::isfinite(options.l2) && options.l2 >= 0,
          "the L2 penalty must be finite and not negative");
  require(std::isfinite(options.l1) && options.l1 >= 0,
          "the L1 penalty must be finite and not negative");
  require(options.batch_size != 0U, "the batch size must be at least 1");
  require(options.validation >= 0 && options.validation <= 0.5,
          "the validation share must be from 0 to 0.5");
  require(options.validation == 0 || shape.rows >= 2, "a validation split needs at least two rows");
  require(options.patience > 0, "the patience must be at least 1 epoch");
  require(options.checkpoint_seconds >= 0, "the seconds between checkpoints must not be negative");
  require(options.start.empty() || options.start.size() == shape.targets,
          "a warm start needs one model for each target");
  require(options.feature_names.empty() || options.feature_names.size() == shape.features,
          "there must be one name for each feature");
  require(!options.step || options.gradient == GradientMethod::numerical,
          "a step is only for the numerical gradient");
}

Driver implied_driver(const FitOptions& options) {
  if (options.driver != Driver::automatic) {
    return options.driver;
  }
  if (options.batch_size || options.shuffle) {
    return options.batch_size == 1U ? Driver::sgd : Driver::mini_batch;
  }
  const bool descends = options.learning_rate || options.epochs || options.tolerance ||
                        options.gradient != GradientMethod::automatic || options.optimizer ||
                        options.schedule || options.decay || !options.start.empty() ||
                        options.history || options.history_every || options.on_checkpoint ||
                        options.resume;
  return descends ? Driver::full_batch : Driver::automatic;
}

// Moments cost a pass for every sixteen columns or so, and then a step costs as much as reading
// a few times `columns` rows.
bool moments_are_cheaper(const FitOptions& options, std::size_t rows, std::size_t columns) {
  return columns <= max_moment_columns && rows >= std::max<std::size_t>(512, 8 * columns) &&
         options.epochs.value_or(columns + 100) > 8 + columns / 8;
}

}  // namespace

double last_batch_share(const FitSettings& settings, std::size_t rows) {
  const std::size_t last = rows % settings.batch_size;
  return settings.standardised && last != 0
             ? static_cast<double>(last) / static_cast<double>(settings.batch_size)
             : 1;
}

// Moments also hold the targets' products with each other, which no fit needs.
std::size_t targets_together(const Shape& shape, std::size_t degree) {
  const std::size_t terms = shape.features * degree;
  return 2 * terms > max_moment_columns
             ? shape.targets
             : std::min(shape.targets, std::max<std::size_t>(terms, 128));
}

bool moments_can_take(const Shape& shape, std::size_t degree) {
  return shape.features * degree + targets_together(shape, degree) <= max_moment_columns;
}

std::size_t held_out_rows(const FitOptions& options, std::size_t rows) {
  const auto wanted =
      static_cast<std::size_t>(std::round(options.validation * static_cast<double>(rows)));
  return options.validation == 0 ? 0 : std::clamp<std::size_t>(wanted, 1, rows / 2);
}

FitSettings resolve(const FitOptions& options, const Shape& shape) {
  check_values(options, shape);
  const std::size_t rows = shape.rows - held_out_rows(options, shape.rows);
  const std::size_t columns = shape.features * options.degree + shape.targets;
  FitSettings settings{.driver = implied_driver(options), .batch_size = rows};
  require(settings.driver == Driver::automatic || options.standard_errors != true,
          "standard errors come from the exact fit; leave out the descent options");
  require(moments_can_take(shape, options.degree) || options.standard_errors != true,
          "standard errors need moments, which take at most 2,048 terms and targets");
  if (settings.driver == Driver::automatic) {
    return settings;
  }

  const bool stochastic = is_stochastic(settings);
  require(stochastic || !options.batch_size, "the full-batch driver takes no batch size");
  require(stochastic || options.shuffle.value_or(Shuffle::none) == Shuffle::none,
          "the full-batch driver takes no shuffle");
  require(settings.driver != Driver::sgd || options.batch_size.value_or(1) == 1,
          "SGD has a batch size of 1; use the mini-batch driver for another");
  if (stochastic) {
    settings.batch_size =
        settings.driver == Driver::sgd ? 1 : std::min(rows, options.batch_size.value_or(256));
    settings.shuffle = options.shuffle.value_or(Shuffle::rows);
  }

  settings.gradient = options.gradient;
  if (options.gradient == GradientMethod::automatic) {
    settings.gradient = !stochastic && moments_are_cheaper(options, rows, columns)
                            ? GradientMethod::moments
                            : GradientMethod::stream;
  }
  if (settings.gradient == GradientMethod::moments) {
    require(!stochastic,
            "moments give full gradients only; use the full-batch driver or the stream gradient");
    require(columns <= max_moment_columns,
            "moments take at most 2,048 terms and targets; use the stream gradient");
  }

  settings.learning_rate = options.learning_rate;
  settings.standardised = !options.learning_rate;
  settings.optimizer = options.optimizer.value_or(Optimizer::plain);
  const Schedule usual =
      stochastic && settings.standardised ? Schedule::linear : Schedule::constant;
  settings.schedule = options.schedule.value_or(options.decay ? Schedule::inverse_time : usual);
  require(options.decay || (settings.schedule != Schedule::inverse_time &&
                            settings.schedule != Schedule::exponential),
          "the inverse-time and exponential schedules need a decay");
  return settings;
}

}  // namespace regression

std::string_view name(Driver driver) {
  constexpr std::string_view names[] = {"auto", "full-batch", "mini-batch", "sgd"};
  return names[static_cast<int>(driver)];
}

std::string_view name(GradientMethod method) {
  constexpr std::string_view names[] = {"auto", "stream", "moments", "numerical"};
  return names[static_cast<int>(method)];
}

std::string_view name(Shuffle shuffle) {
  constexpr std::string_view names[] = {"rows", "blocks", "replacement", "none"};
  return names[static_cast<int>(shuffle)];
}

std::string_view name(Loss loss) {
  return loss == Loss::mse ? "mse" : "half-mse";
}

}  // namespace isograd
