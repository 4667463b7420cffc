#pragma once

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>

#include <isograd/engine.hpp>

namespace isograd::fuzz {

// Aborts, so that libFuzzer saves the input, unless `condition` holds.
inline void require(bool condition, const char* expectation) {
  if (!condition) {
    std::fprintf(stderr, "expected: %s\n", expectation);
    std::abort();
  }
}

inline std::string_view view_as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline bool have_same_bits(std::span<const double> first, std::span<const double> second) {
  const auto get_bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  return std::ranges::equal(first, second, {}, get_bits, get_bits);
}

inline const Engine& get_engine() {
  static const Engine engine({.threads = 1});
  return engine;
}

// A file with the given contents, which the destructor removes. A process has one at a time.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view contents)
      : path_(std::filesystem::temp_directory_path() /
              ("isograd-fuzz-" + std::to_string(getpid()))) {
    std::ofstream stream(path_, std::ios::binary | std::ios::noreplace);
    require(static_cast<bool>(stream << contents << std::flush), "a writable temporary file");
  }

  ~TemporaryFile() { std::remove(path_.c_str()); }

  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  const std::filesystem::path& get_path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace isograd::fuzz
