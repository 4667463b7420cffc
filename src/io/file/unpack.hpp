#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "io/input_file.hpp"

namespace isograd::io {

// A file and, if it is an archive, perhaps one of its members.
struct MemberPath {
  std::filesystem::path file;
  std::optional<std::string> member = {};
};

// Splits "data.npz:X" into the file data.npz and the member X, unless a file has that whole name.
MemberPath split_member_path(const std::filesystem::path& path);

// Unpacking stops once the output exceeds both `min_bytes` and `max_ratio` times the compressed
// bytes read so far, so that a small file cannot fill the disk.
struct ExpansionLimit {
  std::uint64_t min_bytes = std::uint64_t{256} << 20;
  double max_ratio = 250;
};

// Opens a file, or a member as split_member_path() reads it, and removes every layer of compression
// and archiving. Throws DataError for a corrupt container, for several members of which none is
// selected, and for a well-known format that cannot be read.
std::shared_ptr<const InputFile> open_unpacked(const std::filesystem::path& path,
                                               const ExpansionLimit& limit = {});

}  // namespace isograd::io
