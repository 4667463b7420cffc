#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace isograd {

/// How a gradient becomes a step. `lbfgs` searches along its own direction and needs full
/// gradients.
enum class Optimizer { plain, momentum, nesterov, adagrad, rmsprop, adam, lbfgs };

/// The rate in epoch t, from the first rate R and the decay D.
enum class Schedule {
  constant,      ///< R
  inverse_time,  ///< R / (1 + D·t)
  exponential,   ///< R·(1 − D)^t
  linear,        ///< Falls in a straight line to zero over the run, update by update.
  cosine,        ///< Falls along half a cosine to zero over the run, update by update.
};

/// Why a run ended.
enum class Status {
  converged,  ///< The stopping test holds at a point where it can be trusted.
  completed,  ///< The steps that were asked for ran, or a stochastic schedule ran out.
  stopped,    ///< A callback or early stopping ended it.
  max_steps,  ///< The cap on steps came before the stopping test held.
  stalled,    ///< It oscillates, its step vanished, or it sits on a maximum or a saddle.
  diverged,   ///< The value grew without bound or stopped being a number.
};

/// The spelling that the command line uses, such as "inverse-time" or "max_steps".
std::string_view name(Optimizer optimizer);
std::string_view name(Schedule schedule);
std::string_view name(Status status);

/// Whether a run that ended so has an answer: converged, completed or stopped.
bool has_answer(Status status);

/// The state of a run after `step` updates.
struct HistoryRow {
  std::uint64_t step = 0;
  /// Whole epochs so far.
  std::uint64_t epoch = 0;
  /// The rate of the next update.
  double rate = 0;
  /// The whole objective, penalties included.
  double value = 0;
  double gradient_norm = 0;
  std::vector<double> parameters;
};

using History = std::vector<HistoryRow>;

/// What a callback sees.
struct Progress {
  std::uint64_t step = 0;
  std::uint64_t epoch = 0;
  /// The steps planned, or their cap when a tolerance can end the run sooner.
  std::uint64_t total_steps = 0;
  /// The objective; in a stochastic run, its mean over the batches since the last call.
  double value = 0;
  /// Valid during the call.
  std::span<const double> parameters;
};

/// Called on the caller's thread as a run goes on. Returning false ends the run as `stopped`.
using Callback = std::function<bool(const Progress&)>;

}  // namespace isograd
