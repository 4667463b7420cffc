#include "io/system.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include <isograd/error.hpp>

#include "runtime/resource_limits.hpp"

namespace isograd::io {
void throw_system_error(std::string_view action, std::string_view name) {
  const int error = errno;
  std::string reason = std::generic_category().message(error);
  if (error == EFBIG && get_file_size_limit() != runtime::unlimited) {
    reason += fmt::format("; the file size limit (ulimit -f) is {}",
                          describe_bytes(static_cast<double>(get_file_size_limit())));
  }
  throw IoError(fmt::format("cannot {} {}: {}", action, name, reason));
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      // O_NONBLOCK is shared with other processes, so it cannot be cleared.
      pollfd request{descriptor, POLLOUT, 0};
      poll(&request, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::uint64_t get_file_size_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
             ? limit.rlim_cur
             : runtime::unlimited;
}

std::uint64_t memory_budget() {
  const std::uint64_t physical_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const std::uint64_t limit = std::min(
      {physical_bytes, runtime::read_cgroup_memory_limit(), runtime::get_free_address_space()});
  return limit / 4 * 3;
}

std::string describe_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) {
    bytes /= 1024;
  }
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units[unit]);
}

}  // namespace isograd::io
