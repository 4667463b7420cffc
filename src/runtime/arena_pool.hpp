#pragma once

#include <cstddef>
#include <optional>

// oneTBB creates a worker thread whenever its arenas together request more workers than it has, and
// terminates the process if that fails. All of isograd's arenas therefore come from one pool, which
// creates an arena only after verifying that the system allows its workers.
namespace isograd::runtime {

// The maximum thread count of an engine, once a resource limit has denied one its threads.
std::optional<std::size_t> get_reduced_thread_count();

}  // namespace isograd::runtime
