#pragma once

#include <archive.h>

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "io/file/decoder.hpp"
#include "io/file/signature.hpp"

namespace isograd::io {

// Decodes any container but gzip through libarchive. A compressed stream has one member.
class ArchiveReader final : public Decoder {
 public:
  ArchiveReader(const InputFile& file, Container container);

  // Advances to the next member and returns its path. Skips directories, links and the metadata
  // files of macOS.
  std::optional<std::string> read_next_member();

  // Decodes the current member.
  std::size_t read(std::span<char> output) override;

 private:
  static la_ssize_t read_callback(archive* handle, void* reader, const void** data) noexcept;
  static la_int64_t seek_callback(archive* handle, void* reader, la_int64_t offset,
                                  int origin) noexcept;

  void enable_container(Container container);
  void require_only_padding_left();
  [[noreturn]] void throw_last_error() const;

  bool is_stream_ = false;
  // An exception of read_callback(), which cannot pass through libarchive.
  std::exception_ptr read_error_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

}  // namespace isograd::io
