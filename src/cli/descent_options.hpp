#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <isograd/descent.hpp>

#include "cli/options.hpp"

namespace isograd::cli {

// The options that `fit` and `minimize` share. Each declares its own rate and length.
struct DescentChoice {
  std::optional<Optimizer> optimizer;
  std::optional<Schedule> schedule;
  std::optional<double> decay;
  std::optional<double> tolerance;
  // The h of a numerical gradient.
  std::optional<double> step;
  std::optional<std::string> history;
  std::optional<std::uint64_t> history_every;

  // Adds them to the current group. `period` is what a schedule counts: "epoch" or "step".
  void declare(Options& options, const std::string& period);
};

}  // namespace isograd::cli
