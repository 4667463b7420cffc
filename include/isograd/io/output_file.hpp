#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace isograd::io {

/// A file that appears whole or not at all. Until commit(), a kill, a full disk or an exception
/// leaves any earlier file as it was. A symbolic link is followed, and permissions are kept.
/// Devices, pipes, "-" (standard output) and open descriptors, such as /dev/fd/3, are written in
/// place. Failures are IoErrors.
class OutputFile {
 public:
  /// Fails at once if the file cannot be written or replaced, so open it before long work.
  explicit OutputFile(const std::filesystem::path& path);
  ~OutputFile();

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);

  /// Fails unless the disk has room for `bytes` more, and the file size limit allows them.
  void require_space(std::uint64_t bytes) const;

  /// Whether bytes go straight to their reader, and so cannot be taken back.
  bool is_stream() const { return destination_.empty(); }

  /// Replaces the first bytes written. Not for streams.
  void rewrite_start(std::string_view bytes);

  /// Forgets all that was written. Not for streams.
  void clear();

  /// Puts the file on the disk and then under its name. Nothing may be written afterwards.
  void commit();

 private:
  void put(std::string_view bytes);
  void flush();
  void check(bool succeeded) const;

  std::string name_;
  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  std::string pending_;
  int descriptor_ = -1;
};

/// Writes a whole OutputFile.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// Throws ArgumentError if writing `output` would replace `input`, under whatever name or link.
/// An input of "-" is standard input. `input` may also be another output that does not exist yet.
void require_distinct(const std::filesystem::path& output, const std::filesystem::path& input);

}  // namespace isograd::io
