#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "optimize/archive.hpp"
#include "optimize/descent.hpp"
#include "optimize/objective.hpp"
#include "optimize/sample.hpp"

namespace isograd::optimize {

Status status_of(Reason reason);

// The message for a run that ended so after `steps` steps.
std::string explain(Reason reason, const Run& run, std::uint64_t steps);

// Watches a run on full gradients for growth, oscillation and a vanished step. No test depends on
// the function's units or on a constant added to it.
class StepMonitor {
 public:
  StepMonitor(const Run& run, double value_precision);

  void begin(const Sample& start, double gradient_norm);
  void observe(const Sample& before, const Sample& after, double gradient_norm);

  // `ending` asks for the verdict on a run that will take no further step, which needs less proof.
  bool growing(const Sample& here, double gradient_norm, bool ending) const;
  std::optional<Reason> stall(bool ending) const;

  void exchange(Archive& archive);

 private:
  const Run& run_;
  double precision_;
  std::vector<double> start_;
  double start_value_ = 0;
  double start_norm_ = 0;
  double best_value_ = 0;
  double best_norm_ = 0;
  std::uint64_t steps_ = 0;
  // Steps since either best improved, and how many of them turned the gradient round.
  std::uint64_t idle_ = 0;
  std::uint64_t reversals_ = 0;
  // Steps in a row that raised the value, and that left the point where it was.
  std::uint64_t rises_ = 0;
  std::uint64_t standstills_ = 0;
};

// Watches a run on batches for growth. It sums their values over windows of fixed steps, so its
// verdict does not depend on where observers cut the run.
class BatchMonitor {
 public:
  static constexpr std::uint64_t window_steps = 2048;

  // Each batch's value is added to this.
  double& sum() { return sum_; }
  void count(std::uint64_t steps);

  // Ends a window, and says whether its values were out of all bounds.
  std::optional<Reason> close_window(StochasticObjective& objective);

  // Whether a final value, or the last window, is large enough to call for a whole evaluation.
  bool suspicious(double value) const;

  // Whether a final whole value is far worse than knowing nothing.
  bool absurd(StochasticObjective& objective, double value);

  // The mean of the batch values since the last call.
  double take_mean();

  void begin(std::span<const double> start) { start_.assign(start.begin(), start.end()); }
  void exchange(Archive& archive);

 private:
  bool exceeds(StochasticObjective& objective, double value, double factor);

  std::vector<double> start_;
  double sum_ = 0;
  std::uint64_t steps_ = 0;
  double last_mean_ = 0;
  // What growth is measured against: the first batch's value until that raises an alarm, and then
  // the larger whole value at the start and at zero. (A warm start can have a value of nothing.)
  double reference_ = 0;
  bool has_reference_ = false;
  bool confirmed_ = false;
  // With sum_, the total of the values since take_mean.
  double carried_ = 0;
  std::uint64_t unreported_steps_ = 0;
};

}  // namespace isograd::optimize
