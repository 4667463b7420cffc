#pragma once

#include <vector>

#include <isograd/mpi.hpp>

#include "cli/scale/rank_sweep.hpp"

namespace isograd::mpi {

// Collective, inside Ranks::together: measures runs on the same data, each on its own number of
// ranks and beside what those ranks can read and multiply at best. Rank 0 gets the figures.
void time_in_turn(const Ranks& ranks, const cli::scale::RankSweep::Request& request,
                  const std::vector<cli::scale::Run*>& runs);

}  // namespace isograd::mpi
