#include "io/file/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include <isograd/error.hpp>

#include "io/npy_header.hpp"

namespace isograd::io {
namespace {

using namespace std::string_view_literals;

template <class Format>
struct Signature {
  Format format;
  std::string_view magic;
  std::size_t offset = 0;
};

constexpr auto container_signatures = std::to_array<Signature<Container>>({
    {Container::gzip, "\x1f\x8b"},
    {Container::bzip2, "BZh"},
    {Container::xz, "\xfd\x37zXZ"},
    {Container::zstd, "\x28\xb5\x2f\xfd"},
    // A skippable frame, with which pzstd starts.
    {Container::zstd, "\x50\x2a\x4d\x18"},
    {Container::zip, "PK\x03\x04"},
    {Container::zip, "PK\x05\x06"},
    {Container::tar, "ustar\0"sv, 257},
    {Container::tar, "ustar  \0"sv, 257},
});

constexpr auto unsupported_table_signatures = std::to_array<Signature<std::string_view>>({
    {"a Parquet file", "PAR1"},
    {"a Feather (Arrow IPC) file", "ARROW1"},
    {"a Feather file", "FEA1"},
    {"an Arrow IPC stream", "\xff\xff\xff\xff"},
    {"an HDF5 file", "\x89HDF"},
    {"an HDF5 file", "\x89HDF", 512},
    {"an Excel workbook (.xls) or another Office document", "\xd0\xcf\x11\xe0"},
});

constexpr auto unsupported_container_signatures = std::to_array<Signature<std::string_view>>({
    {"7-Zip", "7z\xbc\xaf"},
    {"RAR", "Rar!"},
    {"LZ4", "\x04\x22\x4d\x18"},
    {"compress (.Z)", "\x1f\x9d"},
});

template <class Format, std::size_t count>
std::optional<Format> match_signature(const InputFile& file,
                                      const std::array<Signature<Format>, count>& signatures) {
  const std::string prefix = file.slice(0, 1024);
  // Text may start with a printable magic number, as the header "PAR1,PAR2" does.
  const bool is_binary = std::ranges::any_of(prefix, [](unsigned char byte) {
    return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
  });
  if (!is_binary || prefix.starts_with(npy_magic)) {
    return std::nullopt;
  }
  for (const auto& [format, magic, offset] : signatures) {
    if (offset < prefix.size() && std::string_view(prefix).substr(offset).starts_with(magic)) {
      return format;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Container> detect_container(const InputFile& file) {
  return match_signature(file, container_signatures);
}

void reject_unsupported_format(const InputFile& file) {
  if (const auto format = match_signature(file, unsupported_table_signatures)) {
    throw_unsupported_table(file, *format);
  }
  if (const auto format = match_signature(file, unsupported_container_signatures)) {
    throw DataError(fmt::format("{} is compressed with {}, which is not supported; unpack it first",
                                file.name(), *format));
  }
}

void throw_unsupported_table(const InputFile& file, std::string_view format) {
  throw DataError(fmt::format("{} is {}, which is not supported; save the table as .csv or .npy",
                              file.name(), format));
}

void throw_corrupt_container(const InputFile& file, std::string_view reason) {
  throw DataError(
      fmt::format("cannot unpack {}, which may be truncated or corrupt: {}", file.name(), reason));
}

}  // namespace isograd::io
