#pragma once

#include <optional>

#include "io/input_file.hpp"

namespace isograd::io {

// A compression or archive format that holds other files.
enum class Container { gzip, bzip2, xz, zstd, zip, tar };

// The container format of `file`, by its magic number.
std::optional<Container> detect_container(const InputFile& file);

// Throws DataError, naming the format, if `file` is in a well-known format that cannot be read.
void reject_unsupported_format(const InputFile& file);

[[noreturn]] void throw_unsupported_table(const InputFile& file, std::string_view format);

// Throws the DataError for a container that its decoder rejects.
[[noreturn]] void throw_corrupt_container(const InputFile& file, std::string_view reason);

}  // namespace isograd::io
