#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/scale/datasets.hpp"
#include "cli/scale/runs.hpp"

namespace isograd::cli::scale {

// Every combination of these is run. Empty rows, features or dtypes mean those of the data.
struct Sweep {
  std::string title = "Sweep";
  std::vector<measure::Work> works = {};
  std::vector<std::uint64_t> batch_sizes = {256};
  std::vector<bool> weak = {false};
  // For each thread, in weak scaling.
  std::vector<std::uint64_t> rows = {};
  std::vector<std::uint64_t> features = {};
  std::vector<io::Dtype> dtypes = {};
  std::vector<std::optional<Isa>> isas = {std::nullopt};
  std::vector<std::uint64_t> threads = {};
};

// What all the runs share.
struct Method {
  // By default seven, or fewer of a run that takes long.
  std::optional<std::size_t> repeats;
  std::optional<std::uint64_t> epochs;
  std::optional<double> learning_rate;
  std::optional<Shuffle> shuffle;
  GradientMethod gradient = GradientMethod::stream;
  std::optional<double> target_loss;
};

// The runs of a sweep, in the order of its table and not yet measured. Throws ArgumentError for any
// that could not be run.
std::vector<Run> plan(const Sweep& sweep, const Datasets& datasets, const Method& method);

// Those on the same data are timed in turn, beside the textbook loop and the hardware's limits.
void measure_all(std::vector<Run>& runs, const Datasets& datasets, const Method& method,
                 const Console& console);

}  // namespace isograd::cli::scale
