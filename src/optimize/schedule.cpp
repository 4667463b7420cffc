#include "optimize/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "optimize/settings.hpp"

namespace isograd::optimize {
namespace {

double power(double base, std::uint64_t exponent) {
  double result = 1;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 == 1) {
      result *= base;
    }
    base *= base;
  }
  return result;
}

// sin²(π·u/2) for u in [0, 1/2]. The sine's Taylor series to x¹⁵ is good to an ulp there.
double squared_sine(double u) {
  const double x = u * (std::numbers::pi / 2);
  const double square = x * x;
  double series = -1.0 / 1307674368000;
  series = series * square + 1.0 / 6227020800;
  series = series * square - 1.0 / 39916800;
  series = series * square + 1.0 / 362880;
  series = series * square - 1.0 / 5040;
  series = series * square + 1.0 / 120;
  series = series * square - 1.0 / 6;
  const double sine = x + x * (square * series);
  return sine * sine;
}

// Turns falling shares u of the run that are left into sin²(π·u/2) = (1 + cos(π·(1 − u)))/2.
void bend_to_cosine(std::span<double> shares) {
  const auto middle =
      std::partition_point(shares.begin(), shares.end(), [](double u) { return u >= 0.5; });
  std::transform(shares.begin(), middle, shares.begin(),
                 [](double u) { return 1 - squared_sine(1 - u); });
  std::transform(middle, shares.end(), middle, [](double u) { return squared_sine(u); });
}

}  // namespace

RateSchedule::RateSchedule(const Run& run, std::uint64_t steps_per_epoch)
    : schedule_(run.schedule),
      rate_(run.rate.value_or(0)),
      decay_(run.decay),
      steps_per_epoch_(steps_per_epoch),
      total_steps_(total_steps(run, steps_per_epoch)) {}

double RateSchedule::at(std::uint64_t step) const {
  double rate = 0;
  fill(step, {&rate, 1});
  return rate;
}

void RateSchedule::fill(std::uint64_t first_step, std::span<double> rates) const {
  const std::uint64_t epoch = first_step / steps_per_epoch_;
  switch (schedule_) {
    case Schedule::constant:
      std::ranges::fill(rates, rate_);
      return;
    case Schedule::inverse_time:
      std::ranges::fill(rates, rate_ / (1 + decay_ * static_cast<double>(epoch)));
      return;
    case Schedule::exponential:
      std::ranges::fill(rates, rate_ * power(1 - decay_, epoch));
      return;
    case Schedule::linear:
    case Schedule::cosine:
      break;
  }
  const auto left = static_cast<double>(total_steps_ - first_step);
  const double total = std::max(1.0, static_cast<double>(total_steps_));
  // The index is an int because only that converts to double in baseline vectors.
  const int count = static_cast<int>(rates.size());
  for (int i = 0; i < count; ++i) {
    rates[i] = (left - i) / total;
  }
  if (schedule_ == Schedule::cosine) {
    bend_to_cosine(rates);
  }
  const double first_rate = rate_;
  for (double& rate : rates) {
    rate *= first_rate;
  }
}

}  // namespace isograd::optimize
