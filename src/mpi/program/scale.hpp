#pragma once

#include <memory>

#include <isograd/mpi.hpp>

#include "cli/scale/rank_sweep.hpp"

namespace isograd::mpi {

// Its `measure` is collective, inside Ranks::together.
std::shared_ptr<cli::scale::RankSweep> rank_sweep(const Ranks& ranks);

}  // namespace isograd::mpi
