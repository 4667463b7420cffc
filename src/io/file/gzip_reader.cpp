#include "io/file/gzip_reader.hpp"

#include <new>

#include "io/file/signature.hpp"

namespace isograd::io {

GzipReader::GzipReader(const InputFile& file) : Decoder(file) {
  constexpr int gzip_window_bits = 16 + MAX_WBITS;
  if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) {
    throw std::bad_alloc();
  }
}

bool GzipReader::fill_input() {
  if (stream_.avail_in == 0) {
    const std::span<char> block = read_input_block();
    stream_.next_in = reinterpret_cast<Bytef*>(block.data());
    stream_.avail_in = static_cast<uInt>(block.size());
  }
  return stream_.avail_in > 0;
}

std::size_t GzipReader::read(std::span<char> output) {
  stream_.next_out = reinterpret_cast<Bytef*>(output.data());
  stream_.avail_out = static_cast<uInt>(output.size());
  while (stream_.avail_out > 0) {
    if (!fill_input()) {
      if (inside_member_) {
        throw_corrupt_container(file_, "the gzip stream ends before its checksum");
      }
      break;
    }
    // Zero padding may follow a member, as in the output of tar.
    if (!inside_member_ && *stream_.next_in == 0) {
      ++stream_.next_in;
      --stream_.avail_in;
      continue;
    }
    const int status = inflate(&stream_, Z_NO_FLUSH);
    inside_member_ = status != Z_STREAM_END;
    if (status == Z_STREAM_END) {
      inflateReset(&stream_);
    } else if (status != Z_OK) {
      throw_corrupt_container(file_, stream_.msg != nullptr ? stream_.msg : zError(status));
    }
  }
  return output.size() - stream_.avail_out;
}

}  // namespace isograd::io
