#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <isograd/descent.hpp>

#include "optimize/objective.hpp"

namespace isograd::optimize {

// One run of the loop, with every default already settled by the caller.
struct Run {
  std::vector<double> start;
  Optimizer optimizer = Optimizer::plain;
  // Without one, a line search finds each step; that needs full gradients.
  std::optional<double> rate = {};
  Schedule schedule = Schedule::constant;
  double decay = 0;
  // Exactly this many when the tolerance is 0, and otherwise a cap.
  std::uint64_t epochs = 0;
  // The run has converged when the objective's stationarity is below this.
  double tolerance = 0;
  // Adds Σ l2[j]·v[j]² and Σ l1[j]·|v[j]|, the second with exact zeros. Empty means none.
  std::vector<double> l2 = {};
  std::vector<double> l1 = {};
  // Every step is projected into this box. Empty means none.
  std::vector<double> lower = {};
  std::vector<double> upper = {};
  // The length of a line search's very first trial; by default it is guessed from the start.
  std::optional<double> first_step = {};
};

// Everything that a run needs to go on with the same bits. Only the loop knows what is where. The
// numbers need not be finite. It fits a run with the same settings, apart from the start, the
// tolerance and (unless the schedule depends on them) the epochs.
struct Snapshot {
  std::vector<std::uint64_t> counters;
  std::vector<double> numbers;
};

// What watches the runs. None of it changes their bits.
struct Observers {
  bool history = false;
  // Steps between history rows; by default, each epoch's end. The start and the end always count.
  std::optional<std::uint64_t> history_every = {};
  // Steps between calls of `callback` inside an epoch; it is also called at each epoch's end.
  std::optional<std::uint64_t> callback_every = {};
  // Gets the run's index, its progress, its point in the objective's own coordinates, and a way to
  // take its snapshot. Returning false stops that run.
  std::function<bool(std::size_t run, const Progress& progress, std::span<const double> point,
                     const std::function<Snapshot()>& snapshot)>
      callback = {};
  // Whether a stochastic run ends with a whole evaluation even when nothing else calls for one. An
  // absurd value there is `diverged`, also when no batch gave it away.
  bool evaluate_at_end = true;
};

// Why a run ended, in more detail than its status.
enum class Reason {
  stationary,
  steps_taken,
  callback,
  step_cap,
  oscillation,
  vanished_step,
  no_descent,
  growth,
  unbounded,
  not_finite,
};

struct Outcome {
  Status status = Status::completed;
  Reason reason = Reason::steps_taken;
  // Why, and what to try when there is no answer.
  std::string message;
  // The last iterate, in the objective's own coordinates.
  std::vector<double> point;
  // At `point`, without and with the penalties; NaN when the last evaluation was left out.
  double objective = 0;
  double value = 0;
  double gradient_norm = 0;
  std::uint64_t steps = 0;
  std::uint64_t epochs = 0;
  History history;
};

// The one descent loop. The runs advance together and share each evaluation, and each ends with
// the bits that it would have alone. `resume` is empty or holds a snapshot for each run; one that
// does not fit its run is a DataError. Settings that make no sense are an ArgumentError.
std::vector<Outcome> descend(Objective& objective, std::span<const Run> runs,
                             const Observers& observers, std::span<const Snapshot> resume = {});

// The same loop, stepping on batches.
std::vector<Outcome> descend(StochasticObjective& objective, std::span<const Run> runs,
                             const Observers& observers, std::span<const Snapshot> resume = {});

}  // namespace isograd::optimize
