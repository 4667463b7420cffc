#pragma once

#include <cstddef>

#include "mpi/group.hpp"

namespace isograd::mpi {

// A meeting that gives this rank's cores, rounded down, when each core is split evenly between the
// ranks that may run on it, and the CPU quota between the ranks of the node.
std::size_t whole_cores(Group& group);

}  // namespace isograd::mpi
