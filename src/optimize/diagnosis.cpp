#include "optimize/diagnosis.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "optimize/settings.hpp"
#include "optimize/vectors.hpp"

namespace isograd::optimize {
namespace {

// Growth of the gradient's norm that ends a run at once, and that condemns one that is ending.
constexpr double runaway_gradient = 1e6;
constexpr double absurd_gradient = 1e3;
// The same for the values of batches.
constexpr double runaway_value = 1e12;
constexpr double absurd_value = 1e3;

}  // namespace

Status status_of(Reason reason) {
  switch (reason) {
    case Reason::stationary:
      return Status::converged;
    case Reason::steps_taken:
      return Status::completed;
    case Reason::callback:
      return Status::stopped;
    case Reason::step_cap:
      return Status::max_steps;
    case Reason::oscillation:
    case Reason::vanished_step:
    case Reason::no_descent:
      return Status::stalled;
    case Reason::growth:
    case Reason::unbounded:
    case Reason::not_finite:
      break;
  }
  return Status::diverged;
}

std::string explain(Reason reason, const Run& run, std::uint64_t steps) {
  const std::string count = std::to_string(steps) + (steps == 1 ? " step" : " steps");
  const std::string smaller_rate = run.rate ? "; try a smaller learning rate, or none" : "";
  switch (reason) {
    case Reason::stationary:
      return "the stopping test holds after " + count;
    case Reason::steps_taken:
      return "took the " + count + " planned";
    case Reason::callback:
      return "stopped on request after " + count;
    case Reason::step_cap:
      return "the stopping test does not hold after " + count + "; allow more" +
             (run.rate ? ", or try another learning rate or optimizer" : "");
    case Reason::oscillation:
      return "the steps oscillate without progress after " + count + smaller_rate;
    case Reason::vanished_step:
      return "the step is too small to change the point after " + count +
             "; try a larger learning rate, less decay or a larger tolerance";
    case Reason::no_descent:
      return "no step lowers the value after " + count +
             "; the tolerance may be below rounding error, or the gradient wrong or not continuous";
    case Reason::growth:
      return "the value has grown instead of falling after " + count + smaller_rate;
    case Reason::unbounded:
      return "the value falls without bound after " + count + "; there may be no minimum";
    case Reason::not_finite:
      break;
  }
  return steps == 0 ? "the value or the gradient is not finite at the start"
                    : "the value or the gradient is not finite after " + count + smaller_rate;
}

StepMonitor::StepMonitor(const Run& run, double value_precision)
    : run_(run), precision_(value_precision), start_(run.start.size()) {}

void StepMonitor::begin(const Sample& start, double gradient_norm) {
  start_ = start.point;
  start_value_ = best_value_ = start.value;
  start_norm_ = best_norm_ = gradient_norm;
}

void StepMonitor::observe(const Sample& before, const Sample& after, double gradient_norm) {
  ++steps_;
  rises_ = after.value > before.value ? rises_ + 1 : 0;
  // A line search on a gradient that is all rounding error wanders by a few units in the last
  // place.
  const bool still = run_.rate ? after.point == before.point
                               : distance(after.point, before.point) < 0x1p-50 * norm(after.point);
  standstills_ = still ? standstills_ + 1 : 0;
  if (after.value < best_value_ || gradient_norm < best_norm_) {
    best_value_ = std::min(best_value_, after.value);
    best_norm_ = std::min(best_norm_, gradient_norm);
    idle_ = 0;
    reversals_ = 0;
    return;
  }
  ++idle_;
  reversals_ += dot(before.gradient, after.gradient) < 0 ? 1 : 0;
}

bool StepMonitor::growing(const Sample& here, double gradient_norm, bool ending) const {
  if (!run_.rate || !(here.value > start_value_) || !(gradient_norm > start_norm_)) {
    return false;
  }
  // From a start at the minimum, rounding alone multiplies the gradient; so the point must move.
  const auto moved = [&](double share) {
    return distance(here.point, start_) > share * norm(start_);
  };
  if (!ending) {
    return !is_adaptive(run_.optimizer) && !has_decreasing_rate(run_.schedule, run_.decay) &&
           gradient_norm > runaway_gradient * start_norm_ && moved(1);
  }
  // A stable plain step never raises the value, whereas the other rules overshoot by design.
  if (run_.optimizer == Optimizer::plain && rises_ >= std::min<std::uint64_t>(steps_, 3) &&
      moved(std::sqrt(precision_))) {
    return true;
  }
  return gradient_norm > absurd_gradient * start_norm_ && moved(1);
}

std::optional<Reason> StepMonitor::stall(bool ending) const {
  if (!run_.rate) {
    // Near rounding level the gradient falls in bursts, further apart in a slower run.
    const bool stuck = standstills_ >= 5 || idle_ > 10 + steps_ / 4;
    return stuck ? std::optional(Reason::no_descent) : std::nullopt;
  }
  if (standstills_ >= (run_.optimizer == Optimizer::plain ? 1 : 100)) {
    return Reason::vanished_step;
  }
  // A rate that falls, by schedule or by AdaGrad's sum, may yet calm an oscillation.
  const bool steady = run_.schedule == Schedule::constant && run_.optimizer != Optimizer::adagrad;
  const std::uint64_t patience = is_adaptive(run_.optimizer) ? 2000 : 100;
  if ((steady && reversals_ >= patience) || (ending && reversals_ >= 10 + idle_ / 4)) {
    return Reason::oscillation;
  }
  return std::nullopt;
}

void StepMonitor::exchange(Archive& archive) {
  archive(start_, start_value_, start_norm_, best_value_, best_norm_);
  archive(steps_, idle_, reversals_, rises_, standstills_);
}

void BatchMonitor::count(std::uint64_t steps) {
  steps_ += steps;
  unreported_steps_ += steps;
}

std::optional<Reason> BatchMonitor::close_window(StochasticObjective& objective) {
  last_mean_ = sum_ / static_cast<double>(steps_);
  carried_ += sum_;
  sum_ = 0;
  steps_ = 0;
  if (!std::isfinite(last_mean_)) {
    return Reason::not_finite;
  }
  if (!has_reference_) {
    has_reference_ = true;
    reference_ = std::abs(last_mean_);
  }
  return exceeds(objective, last_mean_, runaway_value) ? std::optional(Reason::growth)
                                                       : std::nullopt;
}

bool BatchMonitor::suspicious(double value) const {
  return !(std::max(value, last_mean_) <= absurd_value * reference_);
}

bool BatchMonitor::absurd(StochasticObjective& objective, double value) {
  return exceeds(objective, value, absurd_value);
}

bool BatchMonitor::exceeds(StochasticObjective& objective, double value, double factor) {
  if (value > factor * reference_ && !confirmed_) {
    std::vector<double> points = start_;
    points.resize(2 * start_.size());
    std::vector<double> gradients(points.size());
    std::array<double, 2> values{};
    objective.evaluate(points, values, gradients);
    reference_ = std::max(std::abs(values[0]), std::abs(values[1]));
    confirmed_ = true;
  }
  return value > factor * reference_;
}

double BatchMonitor::take_mean() {
  const double mean = (carried_ + sum_) / static_cast<double>(unreported_steps_);
  carried_ = -sum_;
  unreported_steps_ = 0;
  return mean;
}

void BatchMonitor::exchange(Archive& archive) {
  archive(start_, sum_, last_mean_, reference_, carried_);
  archive(steps_, has_reference_, confirmed_, unreported_steps_);
}

}  // namespace isograd::optimize
