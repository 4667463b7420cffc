#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/function_ref.hpp"

namespace isograd::io {

// Bytes that any thread may read at any offset. What arrives from a pipe, a decompressor or iconv
// is kept in memory while it is small and in an unnamed temporary file after that, so that every
// reader can make several passes in bounded memory.
class InputFile {
 public:
  // "-" is standard input.
  static std::shared_ptr<const InputFile> open(const std::filesystem::path& path);
  static std::shared_ptr<const InputFile> of_bytes(std::string name, std::string_view bytes);
  // Copies a stream. `read_block` fills part of its buffer and returns the byte count, or 0 at the
  // end.
  static std::shared_ptr<const InputFile> from_stream(
      std::string name, runtime::FunctionRef<std::size_t(std::span<char>)> read_block);

  explicit InputFile(std::string name) : name_(std::move(name)) {}
  ~InputFile();

  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return size_; }

  // Throws IoError unless all of them can be read.
  void read(std::uint64_t offset, std::size_t bytes, void* out) const;
  // As many of them as the file has.
  std::string slice(std::uint64_t offset, std::size_t bytes) const;

  // Starts to fetch them from the disk.
  void read_ahead(std::uint64_t offset, std::size_t bytes) const;

  // The whole file, or null if it cannot be mapped.
  std::shared_ptr<const void> map() const;

  std::shared_ptr<const InputFile> to_utf8(const std::string& encoding) const;

  // "name, line N". Lines are counted only now, so that parsers need not count them.
  std::string place(std::uint64_t offset) const;

 private:
  void append(std::string_view bytes);
  void for_each_block(std::uint64_t end, runtime::FunctionRef<void(std::string_view)> use) const;

  std::string name_;
  std::string memory_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
};

// Throws DataError, naming --encoding, unless `text` from this file is UTF-8.
void require_utf8(const InputFile& file, std::string_view text);

}  // namespace isograd::io
