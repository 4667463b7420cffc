#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "io/input_file.hpp"

namespace isograd::io {

// Decodes a container sequentially, in memory that does not grow with its size.
class Decoder {
 public:
  explicit Decoder(const InputFile& file) : file_(file) {}
  virtual ~Decoder() = default;

  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  // Decodes into `output` and returns the byte count, which is 0 only at the end of the data.
  // Throws DataError if the input is truncated or corrupt.
  virtual std::size_t read(std::span<char> output) = 0;

  // The bytes of the file that have been read so far.
  std::uint64_t get_input_byte_count() const { return input_byte_count_; }

 protected:
  // The block at `offset_`, valid until the next call. It is empty at the end of the file.
  std::span<char> read_input_block() {
    block_ = file_.slice(offset_, std::size_t{64} << 10);
    offset_ += block_.size();
    input_byte_count_ += block_.size();
    return block_;
  }

  const InputFile& file_;
  std::uint64_t offset_ = 0;

 private:
  std::string block_;
  std::uint64_t input_byte_count_ = 0;
};

}  // namespace isograd::io
