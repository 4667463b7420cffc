#include "optimize/searcher.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "optimize/vectors.hpp"

namespace isograd::optimize {
namespace {

// A quasi-Newton step is usually right as it is; any other is worth a second trial.
constexpr double loose_flatness = 0.9;
constexpr double tight_flatness = 0.25;
// The factor by which interpolation may magnify rounding errors.
constexpr double most_drift = 1000;

// The slope along the direction as the box bends it.
double slope_along(const Penalty& penalty, const Sample& sample,
                   std::span<const double> direction) {
  if (!penalty.bounded()) {
    return dot(sample.gradient, direction);
  }
  double slope = 0;
  for (std::size_t j = 0; j < direction.size(); ++j) {
    if (!penalty.blocks(j, sample.point[j], direction[j])) {
      slope += sample.gradient[j] * direction[j];
    }
  }
  return slope;
}

}  // namespace

Searcher::Searcher(const Run& run, const Objective& objective)
    : run_(run),
      objective_(objective),
      precision_(objective.value_precision()),
      rule_(run.optimizer, run.start.size()),
      direction_(run.start.size()),
      scratch_(run.start.size()) {}

Searcher::Next Searcher::begin(const Penalty& penalty, const Sample& here,
                               std::span<const double> slope, Sample& trial) {
  const double slope_norm = norm(slope);
  if (slope_norm == 0) {
    return Next::stuck;
  }
  if (unit_ == 0) {
    unit_ = slope_norm;
    start_value_ = here.value;
  }
  choose_direction(slope);
  for (std::size_t j = 0; penalty.bounded() && j < direction_.size(); ++j) {
    if (penalty.blocks(j, here.point[j], -here.gradient[j])) {
      direction_[j] = 0;
    }
  }
  const double descent = slope_along(penalty, here, direction_);
  if (!(descent < 0) || !std::isfinite(descent)) {
    return restart(penalty, here, slope, trial);
  }

  double step = 1;
  if (curvature_.empty()) {
    // The minimum along the line if it curves as the last one did (Barzilai and Borwein, 1988).
    const double scale = norm(direction_);
    const double length = bend_ > 0 ? -descent / scale / bend_ : first_length(here, slope_norm);
    step = length / scale;
  }
  const bool loose = !curvature_.empty() || (run_.optimizer == Optimizer::plain && bend_ > 0);
  search_ = LineSearch({0, here.value, descent}, step, noise(here.value),
                       loose ? loose_flatness : tight_flatness);
  return place(penalty, here, slope, trial);
}

Searcher::Next Searcher::consider(const Penalty& penalty, const Sample& here,
                                  std::span<const double> slope, Sample& trial) {
  if (trial.value == -std::numeric_limits<double>::infinity()) {
    return Next::unbounded;
  }
  if (objective_.is_quadratic() && !penalty.bounded() && slide_to_minimum(penalty, here, trial)) {
    learn(penalty, here, trial);
    return Next::accept;
  }
  switch (search_.judge(trial.value, slope_along(penalty, trial, direction_))) {
    case LineSearch::Verdict::accept:
      drift_ = 1;
      learn(penalty, here, trial);
      return Next::accept;
    case LineSearch::Verdict::retry:
      return place(penalty, here, slope, trial);
    case LineSearch::Verdict::fail:
      break;
  }
  return restart(penalty, here, slope, trial);
}

void Searcher::choose_direction(std::span<const double> slope) {
  if (!curvature_.empty()) {
    std::ranges::transform(slope, direction_.begin(), [](double entry) { return -entry; });
    curvature_.multiply(direction_);
    return;
  }
  std::ranges::transform(slope, scratch_.begin(), [&](double entry) { return entry / unit_; });
  std::ranges::fill(direction_, 0.0);
  rule_.apply(1, scratch_, direction_);
}

// With no curvature to go by: the last length, or else a guess in the units of the problem.
double Searcher::first_length(const Sample& here, double slope_norm) const {
  for (const double length : {length_, run_.first_step.value_or(0), 0.1 * norm(here.point),
                              std::abs(here.value) / slope_norm}) {
    if (length > 0 && std::isfinite(length)) {
      return length;
    }
  }
  return 1;
}

// Cancellation can leave a value with half its digits, so that much of a rise is put down to
// rounding while the slopes show progress. The run as a whole never climbs above its start.
double Searcher::noise(double value) const {
  const double headroom = start_value_ - value + 1024 * precision_ * std::abs(start_value_);
  return std::max(0.0, std::min(std::sqrt(precision_) * std::abs(value), headroom));
}

Searcher::Next Searcher::place(const Penalty& penalty, const Sample& here,
                               std::span<const double> slope, Sample& trial) {
  trial.point = here.point;
  add_scaled(trial.point, search_.step(), direction_);
  penalty.project(trial.point);
  if (!all_finite(trial.point)) {
    const bool ran_away = search_.expanding() || norm(here.point) > 0x1p1000;
    return ran_away ? Next::unbounded : restart(penalty, here, slope, trial);
  }
  return trial.point == here.point ? restart(penalty, here, slope, trial) : Next::evaluate;
}

Searcher::Next Searcher::restart(const Penalty& penalty, const Sample& here,
                                 std::span<const double> slope, Sample& trial) {
  if (fresh_) {
    return Next::stuck;
  }
  fresh_ = true;
  bend_ = 0;
  curvature_.clear();
  rule_.drop_momentum();
  return begin(penalty, here, slope, trial);
}

// Moves the trial to the line's minimum without evaluating it there, where that loses no accuracy.
bool Searcher::slide_to_minimum(const Penalty& penalty, const Sample& here, Sample& trial) {
  const double slope_here = dot(here.gradient, direction_);
  const double slope_there = dot(trial.gradient, direction_);
  const double back = slope_there / (slope_there - slope_here);
  const double drift = std::abs(back) * drift_ + std::abs(1 - back);
  const double value = trial.value - back * search_.step() * slope_there / 2;
  if (!(back < 1 && drift < most_drift && most_drift * std::abs(value) > std::abs(trial.value))) {
    return false;
  }
  for (std::size_t j = 0; j < scratch_.size(); ++j) {
    scratch_[j] = trial.gradient[j] + back * (here.gradient[j] - trial.gradient[j]);
  }
  // Only an evaluated gradient may end a run as converged.
  if (objective_.stationarity(trial.point, scratch_) < 2 * run_.tolerance) {
    return false;
  }
  trial.gradient.swap(scratch_);
  add_scaled(trial.point, -back * search_.step(), direction_);
  trial.value = value;
  trial.objective = value - penalty.value(trial.point);
  drift_ = drift;
  return true;
}

void Searcher::learn(const Penalty& penalty, const Sample& here, const Sample& trial) {
  std::vector<double>& step = direction_;
  std::vector<double>& change = scratch_;
  for (std::size_t j = 0; j < step.size(); ++j) {
    step[j] = trial.point[j] - here.point[j];
    change[j] = trial.gradient[j] - here.gradient[j];
  }
  for (std::size_t j = 0; penalty.bounded() && j < step.size(); ++j) {
    if (penalty.blocks(j, here.point[j], -here.gradient[j])) {
      change[j] = 0;
    }
  }
  fresh_ = false;
  length_ = norm(step);
  bend_ = dot(step, change) / length_ / length_;
  if (run_.optimizer == Optimizer::lbfgs) {
    curvature_.remember(step, change);
  }
}

void Searcher::exchange(Archive& archive) {
  archive(fresh_, start_value_, unit_, length_, bend_, drift_);
  rule_.exchange(archive);
  curvature_.exchange(archive, direction_.size());
}

}  // namespace isograd::optimize
