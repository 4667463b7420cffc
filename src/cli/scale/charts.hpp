#pragma once

#include <span>

#include "cli/chart.hpp"
#include "cli/scale/runs.hpp"
#include "measure/machine.hpp"

namespace isograd::cli::scale {

// A panel for each thing that the runs can show.
Chart chart_of(std::span<const Run> runs, const measure::Machine& machine);

}  // namespace isograd::cli::scale
