#include "runtime/resource_limits.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "runtime/function_ref.hpp"

namespace isograd::runtime {
namespace {

// Reads the limit that is set in one cgroup directory.
using LimitReader = FunctionRef<std::uint64_t(const std::string& directory)>;

// No limit is written as "max" in v2 and as -1 in v1.
std::uint64_t parse_limit(std::istream& stream) {
  std::int64_t limit = -1;
  return stream >> limit && limit >= 0 ? static_cast<std::uint64_t>(limit) : unlimited;
}

std::uint64_t read_limit(const std::string& path) {
  std::ifstream file(path);
  return parse_limit(file);
}

std::uint64_t compute_cpu_count(std::uint64_t quota, std::uint64_t period) {
  if (quota == unlimited || period == unlimited || period == 0) {
    return unlimited;
  }
  return std::max<std::uint64_t>((quota + period - 1) / period, 1);
}

// A container may mount its own cgroup as the root of the hierarchy, so directories may be missing.
std::uint64_t read_hierarchy_limit(const std::string& mount_point, std::string cgroup,
                                   LimitReader read) {
  std::uint64_t limit = read(mount_point);
  for (; cgroup.size() > 1 && cgroup.starts_with('/'); cgroup.erase(cgroup.rfind('/'))) {
    limit = std::min(limit, read(mount_point + cgroup));
  }
  return limit;
}

std::uint64_t read_cgroup_limit(const std::string& root, const std::string& controller,
                                LimitReader read_v1, LimitReader read_v2) {
  const std::string v2_mount_point = root + "/sys/fs/cgroup";
  const std::string v1_mount_point = v2_mount_point + "/" + controller;
  std::uint64_t limit = unlimited;
  // Each line is "hierarchy:controller,controller:/path". The v2 hierarchy lists no controllers.
  std::ifstream memberships(root + "/proc/self/cgroup");
  for (std::string hierarchy, controllers, cgroup; std::getline(memberships, hierarchy, ':') &&
                                                   std::getline(memberships, controllers, ':') &&
                                                   std::getline(memberships, cgroup);) {
    if (controllers.empty()) {
      limit = std::min(limit, read_hierarchy_limit(v2_mount_point, cgroup, read_v2));
    }
    std::istringstream names(controllers);
    for (std::string name; std::getline(names, name, ',');) {
      if (name == controller) {
        limit = std::min(limit, read_hierarchy_limit(v1_mount_point, cgroup, read_v1));
      }
    }
  }
  return limit;
}

std::uint64_t get_remaining_bytes(int resource, std::uint64_t used_bytes) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return unlimited;
  }
  return limit.rlim_cur - std::min<std::uint64_t>(used_bytes, limit.rlim_cur);
}

}  // namespace

std::uint64_t read_cgroup_memory_limit(const std::string& root) {
  return read_cgroup_limit(
      root, "memory",
      [](const std::string& directory) { return read_limit(directory + "/memory.limit_in_bytes"); },
      [](const std::string& directory) { return read_limit(directory + "/memory.max"); });
}

std::uint64_t read_cgroup_cpu_quota(const std::string& root) {
  return read_cgroup_limit(
      root, "cpu",
      [](const std::string& directory) {
        return compute_cpu_count(read_limit(directory + "/cpu.cfs_quota_us"),
                                 read_limit(directory + "/cpu.cfs_period_us"));
      },
      [](const std::string& directory) {
        std::ifstream file(directory + "/cpu.max");
        const std::uint64_t quota = parse_limit(file);
        return compute_cpu_count(quota, parse_limit(file));
      });
}

std::uint64_t get_cpu_quota() {
  static const std::uint64_t quota = read_cgroup_cpu_quota();
  return quota;
}

std::uint64_t get_free_address_space() {
  // Field 0 is the size of the address space, and field 5 that of the data segments.
  std::array<std::uint64_t, 6> page_counts{};
  std::ifstream usage("/proc/self/statm");
  for (std::uint64_t& page_count : page_counts) {
    usage >> page_count;
  }
  const std::uint64_t page_bytes = sysconf(_SC_PAGESIZE);
  return std::min(get_remaining_bytes(RLIMIT_AS, page_counts[0] * page_bytes),
                  get_remaining_bytes(RLIMIT_DATA, page_counts[5] * page_bytes));
}

}  // namespace isograd::runtime
