#pragma once

#include <limits>
#include <vector>

namespace isograd::optimize {

// A point and what a whole evaluation found there.
struct Sample {
  static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

  std::vector<double> point;
  // Of the smooth part: the objective and the L2 term.
  std::vector<double> gradient;
  // Without and with the penalties.
  double objective = unknown;
  double value = unknown;
};

}  // namespace isograd::optimize
