#pragma once

#include <cstddef>

#include <isograd/fit.hpp>
#include <isograd/mpi.hpp>

namespace isograd::mpi {

// Throws ArgumentError, naming the option that works, for batches that ranks cannot share.
void require_whole_leaves(const FitOptions& options, std::size_t rows);

// Collective, inside data.together: the options under which every rank takes the same path through
// a fit, whichever of them have callbacks. Refuses batches that ranks cannot share. `own` must
// outlive the result.
FitOptions shared_options(const DistributedData& data, const FitOptions& own);

}  // namespace isograd::mpi
