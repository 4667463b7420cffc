#pragma once

#include <isograd/mpi.hpp>

#include "cli/team.hpp"

namespace isograd::mpi {

// A DATA argument, with its rows spread over the ranks.
struct SpreadRows {
  // Has the whole shape and the schema on every rank, and the rows on rank 0.
  cli::LoadedData whole;
  // Keeps this rank's share, where that is a copy.
  io::Table own;
  DistributedData data;
};

// Collective, inside Ranks::together. Each rank makes its own synthetic rows, or reads its own from
// a .npy file. What the columns of text are depends on all of its cells, so rank 0 reads text
// and sends the others their rows.
SpreadRows spread_rows(const cli::DataChoice& choice, const Engine& engine, const Ranks& ranks,
                       const cli::Team::Read& read);

// Collective, inside Ranks::together: the bytes of rows that each rank on this node may hold.
double memory_for_rank(const Ranks& ranks);

// Collective, for rows that every rank can read: each reads its share where it is or, if `copies`,
// from a copy in memory.
SpreadRows share_rows(const Engine& engine, const Ranks& ranks, const cli::LoadedData& whole,
                      bool copies);

}  // namespace isograd::mpi
