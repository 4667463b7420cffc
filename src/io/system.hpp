#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace isograd::io {

// Throws IoError("cannot <action> <name>: <what errno says>").
[[noreturn]] void throw_system_error(std::string_view action, std::string_view name);

// False, with errno set, if not all could be written. Waits on a non-blocking descriptor.
bool write_all(int descriptor, std::string_view bytes);

// RLIMIT_FSIZE in bytes, or the maximum value if it is not set.
std::uint64_t get_file_size_limit();

// The bytes that a table may take: most of the least of physical memory, the limit of the process's
// control group, and what is left of its address-space and data limits.
std::uint64_t memory_budget();

// A table of this size is not worth asking the system about.
inline constexpr std::uint64_t small_table_bytes = std::uint64_t{4} << 20;

// Such as "1.5 GiB".
std::string describe_bytes(double bytes);

}  // namespace isograd::io
