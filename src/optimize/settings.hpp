#pragma once

#include <cstddef>
#include <cstdint>

#include "optimize/descent.hpp"

namespace isograd::optimize {

// Throw an ArgumentError for settings that make no sense.
void validate(const Run& run, std::size_t size, bool stochastic);
void validate(const Observers& observers);

// epochs·steps_per_epoch, or the largest count when that overflows.
std::uint64_t total_steps(const Run& run, std::uint64_t steps_per_epoch);

// A hash of the settings that a snapshot depends on.
std::uint64_t fingerprint(const Run& run, std::uint64_t steps_per_epoch);

// Whether the learning rate decreases over a run. An unstable rate may then become stable, so
// growth to a finite value does not end the run.
bool has_decreasing_rate(Schedule schedule, double decay);

// Whether the rule divides by the size of past gradients, which bounds its steps.
bool is_adaptive(Optimizer optimizer);

}  // namespace isograd::optimize
