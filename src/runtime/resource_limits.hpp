#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace isograd::runtime {

// What each function below returns when no limit is set.
inline constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

// The smallest limit of this process's cgroups (v1 and v2) and their ancestors. `root` is prefixed
// to /proc/self/cgroup and /sys/fs/cgroup.
std::uint64_t read_cgroup_memory_limit(const std::string& root = {});
// In CPUs, rounded up.
std::uint64_t read_cgroup_cpu_quota(const std::string& root = {});

// read_cgroup_cpu_quota(), cached on the first call.
std::uint64_t get_cpu_quota();

// The bytes that can still be mapped under RLIMIT_AS and RLIMIT_DATA.
std::uint64_t get_free_address_space();

}  // namespace isograd::runtime
