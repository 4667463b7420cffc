#pragma once

#include <cstdint>
#include <span>

#include "optimize/descent.hpp"

namespace isograd::optimize {

// The rate of each step, as a function of the step's number alone.
class RateSchedule {
 public:
  RateSchedule(const Run& run, std::uint64_t steps_per_epoch);

  double at(std::uint64_t step) const;

  // The rates from `first_step` on, all within one epoch.
  void fill(std::uint64_t first_step, std::span<double> rates) const;

 private:
  Schedule schedule_;
  double rate_;
  double decay_;
  std::uint64_t steps_per_epoch_;
  std::uint64_t total_steps_;
};

}  // namespace isograd::optimize
