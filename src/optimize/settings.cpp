#include "optimize/settings.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <isograd/error.hpp>

#include "optimize/vectors.hpp"

namespace isograd::optimize {
namespace {

void require(bool holds, const char* message) {
  if (!holds) {
    throw ArgumentError(message);
  }
}

bool is_amount(double number) {
  return std::isfinite(number) && number >= 0;
}

void validate_steps(const Run& run, bool stochastic) {
  if (run.optimizer == Optimizer::lbfgs) {
    require(!stochastic, "the lbfgs optimizer needs full gradients, not batches");
    require(run.l1.empty(), "the lbfgs optimizer cannot take an L1 penalty; choose another");
    require(!run.rate, "the lbfgs optimizer finds its own steps; leave out the learning rate");
  }
  if (run.rate) {
    require(is_amount(*run.rate) && *run.rate > 0, "the learning rate must be positive and finite");
  } else {
    require(!stochastic, "descent on batches needs a learning rate");
    require(run.l1.empty(), "an L1 penalty needs a learning rate");
    require(run.schedule == Schedule::constant,
            "a schedule needs a learning rate; without one, a line search finds each step");
  }
  require(is_amount(run.decay), "the decay must be finite and not negative");
  require(run.schedule != Schedule::exponential || run.decay < 1,
          "the decay of the exponential schedule must be below 1");
  require(run.decay == 0 || run.schedule == Schedule::inverse_time ||
              run.schedule == Schedule::exponential,
          "only the inverse-time and exponential schedules take a decay");
  require(is_amount(run.tolerance), "the tolerance must be finite and not negative");
}

void validate_vectors(const Run& run, std::size_t size) {
  require(run.start.size() == size, "the start must have one number for each parameter");
  require(all_finite(run.start), "the start must be finite");
  for (const auto* weights : {&run.l2, &run.l1}) {
    require(weights->empty() || weights->size() == size,
            "a penalty must have one weight for each parameter");
    require(std::all_of(weights->begin(), weights->end(), is_amount),
            "a penalty must be finite and not negative");
  }
  for (const auto* bounds : {&run.lower, &run.upper}) {
    require(bounds->empty() || bounds->size() == size,
            "bounds must have one number for each parameter");
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (std::size_t j = 0; j < size; ++j) {
    const double lower = run.lower.empty() ? -infinity : run.lower[j];
    const double upper = run.upper.empty() ? infinity : run.upper[j];
    require(lower <= upper && lower < infinity && upper > -infinity,
            "the bounds must leave each parameter a finite value");
  }
}

}  // namespace

void validate(const Run& run, std::size_t size, bool stochastic) {
  validate_steps(run, stochastic);
  validate_vectors(run, size);
}

void validate(const Observers& observers) {
  require(observers.history_every != 0U, "the steps between history rows must be at least 1");
  require(observers.callback_every != 0U, "the steps between callbacks must be at least 1");
}

std::uint64_t total_steps(const Run& run, std::uint64_t steps_per_epoch) {
  constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
  return run.epochs > most / steps_per_epoch ? most : run.epochs * steps_per_epoch;
}

std::uint64_t fingerprint(const Run& run, std::uint64_t steps_per_epoch) {
  std::uint64_t hash = 0;
  const auto mix = [&](std::uint64_t word) {
    hash = (std::rotl(hash, 29) + word + 1) * 0x9e3779b97f4a7c15;
  };
  const bool falls_to_zero = run.schedule == Schedule::linear || run.schedule == Schedule::cosine;
  mix(run.start.size());
  mix(steps_per_epoch);
  mix(static_cast<std::uint64_t>(run.optimizer));
  mix(static_cast<std::uint64_t>(run.schedule));
  mix(falls_to_zero ? run.epochs : 0);
  mix(std::bit_cast<std::uint64_t>(run.rate.value_or(0)));
  mix(std::bit_cast<std::uint64_t>(run.decay));
  for (const auto* numbers : {&run.l2, &run.l1, &run.lower, &run.upper}) {
    mix(numbers->size());
    for (const double number : *numbers) {
      mix(std::bit_cast<std::uint64_t>(number));
    }
  }
  return hash;
}

bool has_decreasing_rate(Schedule schedule, double decay) {
  return schedule == Schedule::linear || schedule == Schedule::cosine || decay > 0;
}

bool is_adaptive(Optimizer optimizer) {
  return optimizer == Optimizer::adagrad || optimizer == Optimizer::rmsprop ||
         optimizer == Optimizer::adam;
}

}  // namespace isograd::optimize
