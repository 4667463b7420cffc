#pragma once

#include <cstddef>

namespace isograd::runtime {

// Creates up to `max_count` simultaneous threads, and returns how many the system allowed. When it
// returns, they have exited and no longer count against RLIMIT_NPROC or a cgroup's pids.max.
std::size_t count_creatable_threads(std::size_t max_count, std::size_t stack_bytes);

}  // namespace isograd::runtime
