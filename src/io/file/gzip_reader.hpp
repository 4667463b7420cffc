#pragma once

#include <zlib.h>

#include "io/file/decoder.hpp"

namespace isograd::io {

// Decodes one or more concatenated gzip members. It calls zlib directly, because libarchive's gzip
// filter does not verify the CRC-32, and so returns wrong bytes for a corrupt file.
class GzipReader final : public Decoder {
 public:
  explicit GzipReader(const InputFile& file);
  ~GzipReader() override { inflateEnd(&stream_); }

  std::size_t read(std::span<char> output) override;

 private:
  // False at the end of the file.
  bool fill_input();

  z_stream stream_{};
  bool inside_member_ = false;
};

}  // namespace isograd::io
