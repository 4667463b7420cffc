#pragma once

#include <isograd/io/table.hpp>

#include "mpi/group.hpp"

namespace isograd::mpi {

// Collective: rank 0's schema.
io::Schema shared_schema(Group& group, const io::Schema& own);

}  // namespace isograd::mpi
