#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "optimize/descent.hpp"
#include "optimize/diagnosis.hpp"
#include "optimize/penalty.hpp"
#include "optimize/sample.hpp"
#include "optimize/schedule.hpp"
#include "optimize/searcher.hpp"
#include "optimize/update_rule.hpp"

namespace isograd::optimize {

// The state of one run. It asks for evaluations and the loop makes them, for all runs at once.
class Trajectory {
 public:
  // `batches` is the objective again when the run steps on batches, and otherwise null.
  Trajectory(const Run& run, Objective& objective, StochasticObjective* batches);

  std::uint64_t step() const { return step_; }
  std::uint64_t epoch() const { return step_ / steps_per_epoch_; }
  std::uint64_t total_steps() const { return total_steps_; }
  std::span<double> point() { return here_.point; }

  // Whole evaluations: while `wanted` gives a sample, fill in its objective and gradient and call
  // `receive`. A request for the current point is dropped when it has been evaluated.
  void request_evaluation();
  Sample* wanted() { return request_ == Request::none ? nullptr : &requested(); }
  void receive();

  // Starts a step on the full gradient, which ends when no more evaluations are wanted.
  void begin_step();

  // A block of steps on batches: plan it, then take it fused or batch by batch, then end it.
  bool fusable() const;
  void plan_block(std::size_t steps);
  void take_fused_block();
  void take_batch(std::size_t index, double value, std::span<double> gradient);
  void end_block(bool closes_window);

  // Whether the verdict at this step rests on a whole evaluation.
  bool tests_tolerance() const;
  // Why the run must end at this step, if it must.
  std::optional<Reason> verdict() const;
  // Whether the batches hint that a run that is ending has blown up.
  bool suspicious();
  // The reason for ending, overruled when the last point turns out to be absurd.
  Reason final_verdict(Reason reason, bool judge_value);

  // Adds a history row for the evaluated point, unless it has one.
  void record();
  double progress_value();
  Outcome finish(Reason reason);

  Snapshot snapshot();
  void restore(const Snapshot& snapshot);

 private:
  enum class Request { none, here, trial };

  Sample& requested() { return request_ == Request::here ? here_ : trial_; }
  std::span<const double> slope() const { return penalty_.smooth() ? here_.gradient : least_; }
  void update(double rate, std::span<const double> gradient, std::span<double> point);
  void follow(Searcher::Next next);
  void accept_trial();
  void measure();
  void exchange(Archive& archive);

  const Run& run_;
  Objective& objective_;
  StochasticObjective* batches_;
  std::uint64_t steps_per_epoch_;
  std::uint64_t total_steps_;

  RateSchedule schedule_;
  Penalty penalty_;
  // A run has a rule when it has a rate, and a searcher otherwise.
  UpdateRule rule_;
  std::optional<Searcher> searcher_;
  StepMonitor step_monitor_;
  BatchMonitor batch_monitor_;

  std::uint64_t step_ = 0;
  Sample here_;
  Sample trial_;
  Request request_ = Request::none;
  bool evaluated_ = false;
  double gradient_norm_ = Sample::unknown;
  double stationarity_ = Sample::unknown;
  // What a line search or a window of batches ran into.
  std::optional<Reason> trouble_;
  History history_;

  std::vector<double> least_;
  std::vector<double> block_rates_;
  std::size_t block_steps_ = 0;
  std::vector<double> shrink_rates_;
};

}  // namespace isograd::optimize
