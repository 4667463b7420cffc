#include "regression/supervisor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <utility>

#include <isograd/error.hpp>

#include "data/inspect.hpp"
#include "data/row_order.hpp"
#include "optimize/settings.hpp"

namespace isograd::regression {
namespace {

// A validation loss above this multiple of the first epoch's indicates an unstable learning rate.
constexpr double max_validation_growth = 1e3;

// The loop's snapshot covers the rate, the rule, the schedule and the penalties; these are the
// rest.
std::uint64_t digest_of(const FitOptions& options, const FitSettings& settings) {
  const auto word = [](auto value) { return static_cast<std::uint64_t>(value); };
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  std::uint64_t digest = 0;
  for (const std::uint64_t part :
       {word(settings.gradient), word(settings.batch_size), word(settings.shuffle),
        word(settings.standardised), options.seed, word(options.loss), word(options.degree),
        word(options.intercept), options.patience, bits(options.validation),
        bits(options.step.value_or(0))}) {
    digest = data::hash(digest, part);
  }
  return digest;
}

}  // namespace

Supervisor::Supervisor(Context context) : context_(std::move(context)) {
  if (context_.options.on_checkpoint || context_.options.resume) {
    data_digest_ = data::digest(context_.engine, context_.rows);
    options_digest_ = digest_of(context_.options, context_.settings);
  }
}

// A checkpoint is the loop's snapshot, followed by the best epoch, its loss and its point.
void Supervisor::save(std::uint64_t step, optimize::Snapshot snapshot) {
  Checkpoint checkpoint{data_digest_, options_digest_, step, std::move(snapshot.counters),
                        std::move(snapshot.numbers)};
  const Best& best = best_.front();
  checkpoint.counters.push_back(best.epoch);
  checkpoint.numbers.push_back(best.loss);
  checkpoint.numbers.insert(checkpoint.numbers.end(), best.point.begin(), best.point.end());
  context_.options.on_checkpoint(checkpoint);
  last_saved_ = Clock::now();
}

std::vector<optimize::Snapshot> Supervisor::start(std::size_t runs, std::size_t size) {
  best_.assign(runs, {INFINITY, 0, std::vector<double>(context_.validate ? size : 0)});
  if (!context_.options.resume) {
    return {};
  }
  const Checkpoint& checkpoint = *context_.options.resume;
  if (checkpoint.data_digest != data_digest_) {
    throw DataError("the checkpoint was made from other data");
  }
  if (checkpoint.options_digest != options_digest_) {
    throw DataError(
        "the checkpoint was made with other options; resume with those of the first run");
  }
  Best& best = best_.front();
  if (checkpoint.counters.empty() || checkpoint.numbers.size() <= best.point.size()) {
    throw DataError("the checkpoint is damaged");
  }
  const auto best_point = checkpoint.numbers.end() - static_cast<std::ptrdiff_t>(best.point.size());
  best = {best_point[-1], checkpoint.counters.back(), {best_point, checkpoint.numbers.end()}};
  if (!context_.validate && std::isfinite(best.loss)) {
    throw DataError("the checkpoint is damaged: it has a validation loss, but no validation split");
  }
  return {{{checkpoint.counters.begin(), checkpoint.counters.end() - 1},
           {checkpoint.numbers.begin(), best_point - 1}}};
}

optimize::Observers Supervisor::observers() {
  const FitOptions& options = context_.options;
  optimize::Observers observers{.history = options.history || options.history_every,
                                .history_every = options.history_every,
                                .evaluate_at_end = options.score};
  if (options.callback || options.on_checkpoint || context_.validate) {
    // Some tens of milliseconds of work, from the shape alone so that a run is repeatable.
    const std::size_t step_values =
        context_.settings.batch_size * (context_.rows.shape().features + 16);
    observers.callback_every = std::max<std::uint64_t>(1, (std::size_t{1} << 24) / step_values);
    observers.callback = [this](auto&&... arguments) { return on_progress(arguments...); };
  }
  return observers;
}

// Updates the best epoch, and decides on early stopping.
void Supervisor::consider(Best& best, std::uint64_t epoch, std::span<const double> point) const {
  const double loss = context_.validate(point);
  if (loss < best.loss) {
    best = {loss, epoch, {point.begin(), point.end()}};
  }
  // A decreasing rate can recover from initial growth, so early stopping waits for the peak of the
  // loss. Until then, `best` follows the run and has epoch 0.
  const bool is_growing =
      best.epoch == 0 || (best.epoch == 1 && loss > max_validation_growth * best.loss);
  if (is_growing && std::isfinite(loss) &&
      optimize::has_decreasing_rate(context_.settings.schedule,
                                    context_.options.decay.value_or(0))) {
    best = {loss, 0, {point.begin(), point.end()}};
  } else {
    best.ran_out_of_patience = epoch - best.epoch >= context_.options.patience;
  }
}

bool Supervisor::on_progress(std::size_t run, Progress progress, std::span<const double> point,
                             const std::function<optimize::Snapshot()>& snapshot) {
  const FitOptions& options = context_.options;
  Best& best = best_[run];
  if (context_.validate && progress.step % context_.epoch_steps == 0) {
    consider(best, progress.epoch, point);
  }
  progress.value = in_data_units(progress.value);
  const bool goes_on = !options.callback || options.callback(progress);
  if (options.on_checkpoint && !best.ran_out_of_patience && std::isfinite(progress.value) &&
      (!goes_on || std::chrono::duration<double>(Clock::now() - last_saved_).count() >=
                       options.checkpoint_seconds)) {
    save(progress.step, snapshot());
  }
  return goes_on && !best.ran_out_of_patience;
}

std::vector<optimize::Outcome> Supervisor::conclude(std::vector<optimize::Outcome> outcomes) {
  for (std::size_t run = 0; run < outcomes.size(); ++run) {
    optimize::Outcome& outcome = outcomes[run];
    const Best& best = best_[run];
    for (HistoryRow& row : outcome.history) {
      row.value = in_data_units(row.value);
    }
    if (!std::isfinite(best.loss) || !has_answer(outcome.status) || best.point == outcome.point) {
      continue;
    }
    // Stopping early is no way round a run that is blowing up.
    if (best.epoch <= 1 &&
        !(context_.validate(outcome.point) <= max_validation_growth * best.loss)) {
      outcome.status = Status::diverged;
      outcome.message = "the validation loss grew from the first epoch on; lower the learning rate";
      continue;
    }
    if (outcome.status == Status::converged) {
      outcome.status = Status::stopped;
    }
    outcome.point = best.point;
    outcome.objective = NAN;
    outcome.gradient_norm = NAN;
    outcome.message = (best.ran_out_of_patience ? "stopped early" : outcome.message) +
                      "; the model is that of epoch " + std::to_string(best.epoch) +
                      ", which had the least validation loss";
  }
  return outcomes;
}

}  // namespace isograd::regression
