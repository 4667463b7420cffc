#include "optimize/line_search.hpp"

#include <algorithm>
#include <cmath>

namespace isograd::optimize {
namespace {

constexpr double sufficient_decrease = 1e-4;
constexpr int most_trials = 50;
// After this many trials the slope may be steep upwards, as it always is beyond a kink.
constexpr int strict_trials = 3;
// A bracket this narrow, relative to the step, holds nothing better than its near end.
constexpr double narrowest = 1e-3;

}  // namespace

LineSearch::LineSearch(Trial origin, double first_step, double noise, double flatness)
    : origin_(origin), near_(origin), step_(first_step), noise_(noise), flatness_(flatness) {}

LineSearch::Verdict LineSearch::judge(double value, double slope) {
  const Trial trial{step_, value, slope};
  ++trials_;
  const bool low = std::isfinite(value) && std::isfinite(slope) && value <= origin_.value + noise_;
  if (settling_) {
    return low ? Verdict::accept : Verdict::fail;
  }
  const bool fell = value < origin_.value + sufficient_decrease * step_ * origin_.slope;
  const bool steep = slope < flatness_ * origin_.slope;
  const bool overshot = slope > -flatness_ * origin_.slope;
  if (low && !steep && (!overshot || (fell && trials_ > strict_trials))) {
    return Verdict::accept;
  }

  const bool crept = low && steep;
  if (crept && !far_) {
    step_ = extrapolate(trial);
  }
  if (crept) {
    near_ = trial;
  } else {
    far_ = trial;
  }
  if (far_) {
    step_ = interpolate(*far_, crept);
  }
  if (trials_ < most_trials && (!far_ || far_->step - near_.step > narrowest * near_.step)) {
    return Verdict::retry;
  }
  if (!(near_.value < origin_.value)) {
    return Verdict::fail;
  }
  settling_ = true;
  step_ = near_.step;
  return crept ? Verdict::accept : Verdict::retry;
}

// Towards where the slope's secant crosses zero.
double LineSearch::extrapolate(const Trial& last) const {
  if (last.slope <= near_.slope) {
    return 4 * last.step;
  }
  const double ahead = (last.step - near_.step) * (last.slope / (near_.slope - last.slope));
  const double least = trials_ > 1 ? last.step : 0.1 * last.step;
  return last.step + std::clamp(ahead, least, 1000 * last.step);
}

double LineSearch::interpolate(const Trial& far, bool crept) const {
  const double width = far.step - near_.step;
  const double rise = far.value - near_.value;
  // The minimum of the parabola through two values and a slope, or through the two slopes.
  const double fall = -near_.slope * width;
  double share =
      rise > noise_ ? fall / (2 * (rise + fall)) : near_.slope / (near_.slope - far.slope);
  if (!std::isfinite(far.value) || !(share >= 0 && share <= 1)) {
    share = 0.1;
  }
  const double least = crept && trials_ > strict_trials ? 0.5 : (near_.step > 0 ? 0.1 : 1e-3);
  return near_.step + width * std::clamp(share, least, 0.95);
}

}  // namespace isograd::optimize
