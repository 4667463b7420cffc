#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include <isograd/fit.hpp>
#include <isograd/synthetic.hpp>

#include "measure/timing.hpp"

// The pieces of work that get timed, each ready to run again and again.
namespace isograd::measure {

enum class Work { gradient, batched, numerical, full_batch, mini_batch, sgd, fit, generate };

// As the command line spells it.
std::string_view name(Work work);

bool is_descent(Work work);

// The gradients that Work::batched takes at once.
inline constexpr std::size_t batched_points = 16;

// All but `work` is for the descents, which take the textbook update from zero.
struct Workload {
  Work work = Work::gradient;
  double rate = 0;
  std::uint64_t epochs = 1;
  // For mini-batch.
  std::size_t batch_size = 256;
  Shuffle shuffle = Shuffle::rows;
  GradientMethod gradient = GradientMethod::stream;

  FitOptions descent() const;

  // How many times it goes through the rows. An exact fit counts once, however it finds its answer.
  std::uint64_t passes() const { return is_descent(work) ? epochs : 1; }

  // The floating-point operations of the textbook formula, for work that follows it.
  std::optional<double> operations(const Shape& shape) const;

  // Whether the rows of one step are enough for the engine to share among threads.
  bool can_use_threads(const Shape& shape, std::size_t value_bytes) const;
};

struct Trial {
  Task run;
  // Of the latest run: losses and gradients, parameters, or generated values.
  std::function<std::vector<double>()> answer;
};

// Any work but Work::generate. The data has one target, and must outlive the trial.
Trial engine_trial(const Engine& engine, const Data& data, const Workload& workload);

// Absent unless the textbook loop does this work, on rows in memory that have no weights.
std::optional<Trial> textbook_trial(const Engine& engine, const Data& data,
                                    const Workload& workload);

// Makes all the rows, a block at a time.
Trial generation_trial(const Engine& engine, const SyntheticOptions& options,
                       bool single_precision);

// A rate at which no batch of these rows can make a descent grow: 1 / (2·max(1 + ‖x‖²)).
double stable_rate(const DatasetView<double>& rows);

}  // namespace isograd::measure
