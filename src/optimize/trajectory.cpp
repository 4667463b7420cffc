#include "optimize/trajectory.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "optimize/settings.hpp"
#include "optimize/vectors.hpp"

namespace isograd::optimize {

Trajectory::Trajectory(const Run& run, Objective& objective, StochasticObjective* batches)
    : run_(run),
      objective_(objective),
      batches_(batches),
      steps_per_epoch_(batches != nullptr ? batches->steps_per_epoch() : 1),
      total_steps_(optimize::total_steps(run, steps_per_epoch_)),
      schedule_(run, steps_per_epoch_),
      penalty_(run, steps_per_epoch_),
      rule_(run.optimizer, run.rate ? run.start.size() : 0),
      step_monitor_(run, objective.value_precision()),
      here_{run.start, std::vector<double>(run.start.size())},
      least_(penalty_.smooth() ? 0 : run.start.size()),
      shrink_rates_(run.l1.size()) {
  penalty_.project(here_.point);
  if (batches != nullptr) {
    batch_monitor_.begin(here_.point);
  } else {
    trial_ = here_;
  }
  if (!run.rate) {
    searcher_.emplace(run, objective);
  }
}

void Trajectory::request_evaluation() {
  if (!evaluated_) {
    request_ = Request::here;
  }
}

void Trajectory::receive() {
  Sample& sample = requested();
  sample.value = sample.objective + penalty_.value(sample.point);
  penalty_.add_l2(sample.point, sample.gradient);
  if (std::exchange(request_, Request::none) == Request::here) {
    measure();
    if (batches_ == nullptr) {
      step_monitor_.begin(here_, gradient_norm_);
    }
  } else if (searcher_) {
    follow(searcher_->consider(penalty_, here_, slope(), trial_));
  } else {
    accept_trial();
  }
}

void Trajectory::measure() {
  evaluated_ = true;
  if (!penalty_.smooth()) {
    penalty_.least_subgradient(here_.point, here_.gradient, least_);
  }
  gradient_norm_ = norm(slope());
  if (run_.tolerance > 0) {
    stationarity_ = objective_.stationarity(here_.point, slope());
  }
}

void Trajectory::update(double rate, std::span<const double> gradient, std::span<double> point) {
  rule_.apply(rate, gradient, point);
  if (penalty_.smooth()) {
    return;
  }
  rule_.effective_rates(rate, shrink_rates_);
  penalty_.shrink(shrink_rates_, point);
  penalty_.project(point);
}

void Trajectory::begin_step() {
  if (searcher_) {
    follow(trouble_ ? Searcher::Next::stuck : searcher_->begin(penalty_, here_, slope(), trial_));
    return;
  }
  trial_.point = here_.point;
  update(schedule_.at(step_), here_.gradient, trial_.point);
  request_ = Request::trial;
}

void Trajectory::follow(Searcher::Next next) {
  switch (next) {
    case Searcher::Next::evaluate:
      request_ = Request::trial;
      return;
    case Searcher::Next::accept:
      if (!history_.empty() && history_.back().step == step_) {
        history_.back().rate = distance(trial_.point, here_.point) / gradient_norm_;
      }
      accept_trial();
      return;
    case Searcher::Next::stuck:
      trouble_ = Reason::no_descent;
      // A fixed number of steps is made up with steps of length zero.
      step_ += run_.tolerance == 0 ? 1 : 0;
      return;
    case Searcher::Next::unbounded:
      trouble_ = Reason::unbounded;
      return;
  }
}

void Trajectory::accept_trial() {
  std::swap(here_, trial_);
  ++step_;
  measure();
  step_monitor_.observe(trial_, here_, gradient_norm_);
}

bool Trajectory::fusable() const {
  return run_.optimizer == Optimizer::plain && penalty_.smooth() && batches_->fuses_plain_steps();
}

void Trajectory::plan_block(std::size_t steps) {
  if (block_rates_.size() < steps) {
    block_rates_.resize(steps);
  }
  block_steps_ = steps;
  schedule_.fill(step_, {block_rates_.data(), steps});
  if ((step_ + steps) % steps_per_epoch_ == 0) {
    block_rates_[steps - 1] *= batches_->last_batch_share();
  }
}

void Trajectory::take_fused_block() {
  batches_->take_plain_steps(step_, {block_rates_.data(), block_steps_}, run_.l2, here_.point,
                             batch_monitor_.sum());
}

void Trajectory::take_batch(std::size_t index, double value, std::span<double> gradient) {
  batch_monitor_.sum() += value;
  penalty_.add_l2(here_.point, gradient);
  update(block_rates_[index], gradient, here_.point);
}

void Trajectory::end_block(bool closes_window) {
  step_ += block_steps_;
  evaluated_ = false;
  here_.objective = here_.value = gradient_norm_ = Sample::unknown;
  batch_monitor_.count(block_steps_);
  if (closes_window) {
    trouble_ = batch_monitor_.close_window(*batches_);
    if (trouble_ == Reason::growth && has_decreasing_rate(run_.schedule, run_.decay)) {
      trouble_.reset();
    }
  }
}

bool Trajectory::tests_tolerance() const {
  return run_.tolerance > 0 && (batches_ == nullptr || (step_ % steps_per_epoch_ == 0 &&
                                                        (step_ > 0 || total_steps_ == 0)));
}

std::optional<Reason> Trajectory::verdict() const {
  const bool whole = batches_ == nullptr;
  const bool tested = tests_tolerance();
  if (trouble_ && trouble_ != Reason::no_descent) {
    return trouble_;
  }
  if ((whole || tested) && !(std::isfinite(here_.value) && std::isfinite(gradient_norm_))) {
    const bool fell = step_ > 0 && here_.value == -std::numeric_limits<double>::infinity();
    return fell ? Reason::unbounded : Reason::not_finite;
  }
  if (whole && step_monitor_.growing(here_, gradient_norm_, false)) {
    return Reason::growth;
  }
  if (tested && stationarity_ < run_.tolerance) {
    return Reason::stationary;
  }
  const bool last = step_ == total_steps_;
  if (whole && tested) {
    if (const auto stall = trouble_ ? trouble_ : step_monitor_.stall(last)) {
      return stall;
    }
  }
  if (last) {
    return run_.tolerance > 0 ? Reason::step_cap : Reason::steps_taken;
  }
  return std::nullopt;
}

bool Trajectory::suspicious() {
  if (batches_ == nullptr || step_ == 0) {
    return false;
  }
  // No batch has seen the last update yet.
  double value = 0;
  std::vector<double> gradient(here_.point.size());
  batches_->evaluate_batch(step_ - 1, here_.point, {&value, 1}, gradient);
  return batch_monitor_.suspicious(value);
}

Reason Trajectory::final_verdict(Reason reason, bool judge_value) {
  if (status_of(reason) == Status::diverged) {
    return reason;
  }
  if (!all_finite(here_.point) || (judge_value && !std::isfinite(here_.value))) {
    return Reason::not_finite;
  }
  if (reason == Reason::stationary || step_ == 0) {
    return reason;
  }
  const bool grew = batches_ == nullptr
                        ? step_monitor_.growing(here_, gradient_norm_, true)
                        : judge_value && batch_monitor_.absurd(*batches_, here_.objective);
  return grew ? Reason::growth : reason;
}

void Trajectory::record() {
  if (history_.empty() || history_.back().step != step_) {
    history_.push_back({step_, epoch(), schedule_.at(step_), here_.value, gradient_norm_,
                        objective_.reported(here_.point)});
  }
}

double Trajectory::progress_value() {
  return batches_ == nullptr ? here_.value
                             : batch_monitor_.take_mean() + penalty_.value(here_.point);
}

Outcome Trajectory::finish(Reason reason) {
  for (double& coordinate : here_.point) {
    coordinate += 0.0;  // A zero becomes +0.
  }
  return {.status = status_of(reason),
          .reason = reason,
          .message = explain(reason, run_, step_),
          .point = std::move(here_.point),
          .objective = here_.objective,
          .value = here_.value,
          .gradient_norm = gradient_norm_,
          .steps = step_,
          .epochs = epoch(),
          .history = std::move(history_)};
}

Snapshot Trajectory::snapshot() {
  Snapshot snapshot;
  Archive archive = Archive::writing(snapshot);
  exchange(archive);
  return snapshot;
}

void Trajectory::restore(const Snapshot& snapshot) {
  Archive archive = Archive::reading(snapshot);
  exchange(archive);
  Archive::require(archive.exhausted());
  if (step_ > total_steps_) {
    throw DataError("the checkpoint has already taken more steps than the run is to have");
  }
  if (batches_ == nullptr) {
    measure();
  }
}

void Trajectory::exchange(Archive& archive) {
  const std::uint64_t expected = fingerprint(run_, batches_ != nullptr ? steps_per_epoch_ : 0);
  std::uint64_t found = expected;
  bool troubled = trouble_.has_value();
  auto trouble = static_cast<std::uint64_t>(trouble_.value_or(Reason::not_finite));
  archive(found, step_, troubled, trouble, here_.point);
  Archive::require(found == expected && trouble >= static_cast<std::uint64_t>(Reason::no_descent) &&
                   trouble <= static_cast<std::uint64_t>(Reason::not_finite));
  trouble_ = troubled ? std::optional(static_cast<Reason>(trouble)) : std::nullopt;
  penalty_.exchange(archive);
  if (searcher_) {
    searcher_->exchange(archive);
  } else {
    rule_.exchange(archive);
  }
  if (batches_ != nullptr) {
    batch_monitor_.exchange(archive);
  } else {
    archive(here_.gradient, here_.objective, here_.value);
    step_monitor_.exchange(archive);
  }
}

}  // namespace isograd::optimize
