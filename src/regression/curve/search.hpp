#pragma once

#include <optional>

#include "optimize/descent.hpp"
#include "regression/curve/global_search.hpp"
#include "regression/curve/linearisation.hpp"

namespace isograd::regression::curve {

// How a driver ended. The outcome's point and history are in the data's units, and its objective is
// the problem's loss.
struct Ending {
  optimize::Outcome outcome;
  // At the outcome's point, or as near as makes no difference; absent if it was not measured.
  std::optional<Linearisation> local;
  // Present for a minimum on a kink, where the offset of `local` does not vanish.
  std::optional<double> kink_offset = {};
};

// The default driver: Levenberg–Marquardt, started on a sample if the rows are many and restarted
// where its result is not a minimum, or may not be the lowest.
Ending search(const Problem& problem, const Point& start, double start_loss,
              GlobalSearch& global_search, const FitOptions& options, const FitSettings& settings);

}  // namespace isograd::regression::curve
