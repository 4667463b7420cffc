#pragma once

#include <string>

#include "cli/console.hpp"

namespace isograd::mpi {

// Ends all ranks with exit code 2 after an MPI call has failed on this one. Not collective. If
// several ranks call it, only one prints its `message`, provided that they can still exchange
// point-to-point messages.
[[noreturn]] void abort_job(const cli::Console& console, const std::string& message);

}  // namespace isograd::mpi
