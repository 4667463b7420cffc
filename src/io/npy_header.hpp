#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "io/input_file.hpp"

namespace isograd::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

inline bool is_npy(const InputFile& file) {
  return file.slice(0, npy_magic.size()) == npy_magic;
}

// False for a pipe, which is left unread, and for a file that is not there.
bool is_npy_file(const std::filesystem::path& path);

struct NpyHeader {
  // 'f', 'i', 'u' or 'b'.
  char kind = 'f';
  std::size_t item_bytes = 8;
  // Whether the bytes of an item are in the opposite order to this machine's.
  bool swapped = false;
  bool column_major = false;
  // A one-dimensional array is one column.
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::uint64_t data_offset = 0;
};

// Throws DataError unless it describes a table of numbers that the file holds in full.
NpyHeader read_npy_header(const InputFile& file);

}  // namespace isograd::io
