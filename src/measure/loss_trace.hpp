#pragma once

#include <optional>
#include <vector>

#include <isograd/fit.hpp>

namespace isograd::measure {

// The MSE over all the rows at moments of one descent, from its start.
struct LossTrace {
  std::vector<double> seconds;
  std::vector<double> losses;

  // The first of the moments at which the loss was this low.
  std::optional<double> seconds_to(double loss) const;
};

// Runs the descent until it ends or its time is up. The losses are found afterwards, from saved
// parameters, so that finding them is not timed.
LossTrace trace_loss(const Engine& engine, const Data& data, FitOptions options,
                     double most_seconds);

}  // namespace isograd::measure
