#include "io/file/archive_reader.hpp"

#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <new>

#include <isograd/error.hpp>

#include "io/cell.hpp"

namespace isograd::io {
namespace {

// libarchive converts member names to the thread's locale, and drops those that it cannot convert.
class ScopedUtf8Locale {
 public:
  ScopedUtf8Locale() {
    static const locale_t utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    previous_ = uselocale(utf8_locale);
  }
  ~ScopedUtf8Locale() { uselocale(previous_); }

  ScopedUtf8Locale(const ScopedUtf8Locale&) = delete;
  ScopedUtf8Locale& operator=(const ScopedUtf8Locale&) = delete;

 private:
  locale_t previous_;
};

bool is_macos_metadata(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return path.starts_with("__MACOSX/") || name.starts_with("._") || name == ".DS_Store";
}

}  // namespace

ArchiveReader::ArchiveReader(const InputFile& file, Container container) : Decoder(file) {
  if (!handle_) {
    throw std::bad_alloc();
  }
  enable_container(container);
  archive_read_set_callback_data(handle_.get(), this);
  archive_read_set_read_callback(handle_.get(), read_callback);
  archive_read_set_seek_callback(handle_.get(), seek_callback);
  if (archive_read_open1(handle_.get()) != ARCHIVE_OK) {
    throw_last_error();
  }
  // The raw format passes bytes through if no filter accepts them.
  if (is_stream_ && archive_filter_code(handle_.get(), 0) == ARCHIVE_FILTER_NONE) {
    throw_corrupt_container(file_, "the stream header is invalid");
  }
}

void ArchiveReader::enable_container(Container container) {
  archive* const handle = handle_.get();
  if (container == Container::zip) {
    // Unlike the streaming reader, this requires the central directory, so it detects truncation.
    archive_read_support_format_zip_seekable(handle);
    return;
  }
  if (container == Container::tar) {
    archive_read_support_format_tar(handle);
    archive_read_set_options(handle, "tar:read_concatenated_archives");
    return;
  }
  is_stream_ = true;
  archive_read_support_format_raw(handle);
  const int status = container == Container::bzip2 ? archive_read_support_filter_bzip2(handle)
                     : container == Container::xz  ? archive_read_support_filter_xz(handle)
                                                   : archive_read_support_filter_zstd(handle);
  // ARCHIVE_WARN means that the filter would run an external program.
  if (status != ARCHIVE_OK) {
    throw DataError(fmt::format("{} was built without the decompressor for {}; unpack it first",
                                archive_version_string(), file_.name()));
  }
}

std::optional<std::string> ArchiveReader::read_next_member() {
  const ScopedUtf8Locale locale;
  while (true) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle_.get(), &entry);
    if (status == ARCHIVE_EOF) {
      return std::nullopt;
    }
    // A warning concerns metadata, such as the encoding of a name.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      throw_last_error();
    }
    const char* const pathname = archive_entry_pathname(entry);
    std::string_view path = pathname != nullptr ? pathname : "";
    path.remove_prefix(path.starts_with("./") ? 2 : 0);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr ||
        is_macos_metadata(path)) {
      continue;
    }
    if (archive_entry_is_encrypted(entry) != 0) {
      throw DataError(fmt::format("{} is encrypted; unpack it first", file_.name()));
    }
    return std::string(path);
  }
}

std::size_t ArchiveReader::read(std::span<char> output) {
  const la_ssize_t byte_count = archive_read_data(handle_.get(), output.data(), output.size());
  if (byte_count < 0) {
    throw_last_error();
  }
  if (byte_count == 0 && is_stream_) {
    require_only_padding_left();
  }
  return byte_count;
}

// The bzip2 filter stops without an error at a concatenated stream whose header is corrupt.
void ArchiveReader::require_only_padding_left() {
  const std::uint64_t stream_end = archive_filter_bytes(handle_.get(), -1);
  for (offset_ = stream_end; offset_ < file_.size();) {
    if (std::ranges::any_of(read_input_block(), [](char byte) { return byte != 0; })) {
      throw_corrupt_container(file_,
                              fmt::format("the data from byte {} on is not valid", stream_end));
    }
  }
}

la_ssize_t ArchiveReader::read_callback(archive* /*handle*/, void* reader,
                                        const void** data) noexcept {
  auto& self = *static_cast<ArchiveReader*>(reader);
  try {
    const std::span<char> block = self.read_input_block();
    *data = block.data();
    return static_cast<la_ssize_t>(block.size());
  } catch (...) {
    self.read_error_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

la_int64_t ArchiveReader::seek_callback(archive* /*handle*/, void* reader, la_int64_t offset,
                                        int origin) noexcept {
  auto& self = *static_cast<ArchiveReader*>(reader);
  const std::uint64_t size = self.file_.size();
  const std::uint64_t base = origin == SEEK_SET ? 0 : origin == SEEK_CUR ? self.offset_ : size;
  // The sum is unsigned, so a position before the start also exceeds `size`.
  const std::uint64_t position = base + offset;
  if (position > size) {
    return ARCHIVE_FATAL;
  }
  self.offset_ = position;
  return static_cast<la_int64_t>(position);
}

void ArchiveReader::throw_last_error() const {
  if (read_error_) {
    std::rethrow_exception(read_error_);
  }
  const char* const reason = archive_error_string(handle_.get());
  throw_corrupt_container(file_, reason != nullptr ? trim(reason) : "unexpected end of data");
}

}  // namespace isograd::io
