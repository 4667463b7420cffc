#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <isograd/fit.hpp>

#include "data/source.hpp"
#include "optimize/descent.hpp"

namespace isograd::regression {

// Runs a descent under the options' callback, early stopping, history and checkpoints.
class Supervisor {
 public:
  struct Context {
    const Engine& engine;
    // All the caller's rows, which a checkpoint is tied to.
    const data::Source& rows;
    const FitOptions& options;
    const FitSettings& settings;
    // Steps in one epoch.
    std::uint64_t epoch_steps;
    // The objective's value is the loss in the data's units times the square of this.
    double value_scale;
    // The loss of a point on the held-out rows; empty without them.
    std::function<double(std::span<const double>)> validate;
  };

  explicit Supervisor(Context context);

  // The outcomes, with histories in the data's units. Under early stopping each has its best point,
  // and its objective is NaN unless that is its last.
  template <class Objective>
  std::vector<optimize::Outcome> descend(Objective& objective,
                                         std::span<const optimize::Run> runs) {
    return supervise(runs.size(), objective.size(), [&](const auto& watchers, const auto& resume) {
      return optimize::descend(objective, runs, watchers, resume);
    });
  }

  // The same for any loop(observers, snapshots to resume from) that returns its outcomes.
  template <class Loop>
  std::vector<optimize::Outcome> supervise(std::size_t runs, std::size_t size, const Loop& loop) {
    const std::vector<optimize::Snapshot> resume = start(runs, size);
    return conclude(loop(observers(), resume));
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Best {
    double loss;
    std::uint64_t epoch = 0;
    std::vector<double> point = {};
    bool ran_out_of_patience = false;
  };

  std::vector<optimize::Snapshot> start(std::size_t runs, std::size_t size);
  optimize::Observers observers();
  bool on_progress(std::size_t run, Progress progress, std::span<const double> point,
                   const std::function<optimize::Snapshot()>& snapshot);
  void consider(Best& best, std::uint64_t epoch, std::span<const double> point) const;
  void save(std::uint64_t step, optimize::Snapshot snapshot);
  std::vector<optimize::Outcome> conclude(std::vector<optimize::Outcome> outcomes);
  double in_data_units(double value) const {
    return value / context_.value_scale / context_.value_scale;
  }

  Context context_;
  std::uint64_t data_digest_ = 0;
  std::uint64_t options_digest_ = 0;
  std::vector<Best> best_;
  Clock::time_point last_saved_ = Clock::now();
};

}  // namespace isograd::regression
