#pragma once

#include <cmath>

#include "derivative/richardson.hpp"

namespace isograd::differences {

// Whether two estimates cannot both be of one number, with room for bounds that are a little tight.
inline bool contradict(const Estimate& first, const Estimate& second) {
  return std::abs(first.value - second.value) > 4 * (first.error + second.error);
}

// Climbs from small steps, where a quotient is right but noisy, to large ones, where it is precise
// but may be wrong. An estimate counts only while it agrees with all those below it, so a step
// that leaps over a feature or a whole period cannot win, however steady its quotients look.
class Ladder {
 public:
  explicit Ladder(Richardson::Series series) : table_(series) {}

  bool climbing() const { return climbing_; }
  const Estimate& best() const { return best_; }
  double best_step() const { return best_step_; }

  // Whether the last two quotients differed by no more than rounding, so that the next step may be
  // much longer.
  bool sees_only_noise() const { return only_noise_; }

  void add(double step, Estimate quotient) {
    if (!climbing_ || !std::isfinite(quotient.value)) {
      climbing_ = false;
      return;
    }
    only_noise_ = std::abs(quotient.value - last_.value) <= quotient.error + last_.error;
    last_ = quotient;
    const Estimate next = table_.add(step, quotient);
    low_ = std::max(low_, next.value - 2 * next.error);
    high_ = std::min(high_, next.value + 2 * next.error);
    if (low_ > high_) {
      climbing_ = false;
    } else if (next.error < best_.error || std::isnan(best_.value)) {
      best_ = next;
      best_step_ = table_.finest_step();
      misses_ = 0;
      climbing_ = best_.error > full_accuracy * std::abs(best_.value);
    } else {
      // A higher order needs a few more steps before it leaves the noisy ones behind.
      ++misses_;
      climbing_ = misses_ < (next.error > 16 * best_.error ? 2 : 5);
    }
  }

 private:
  static constexpr double full_accuracy = 16 * epsilon;

  Richardson table_;
  Estimate best_;
  Estimate last_;
  // What all estimates so far allow.
  double low_ = -infinity;
  double high_ = infinity;
  double best_step_ = 0;
  int misses_ = 0;
  bool climbing_ = true;
  bool only_noise_ = false;
};

// How much longer a ladder's next step is.
inline double step_growth(bool only_noise) {
  return only_noise ? 4 : 2;
}

}  // namespace isograd::differences
