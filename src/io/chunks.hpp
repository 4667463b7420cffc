#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <isograd/engine.hpp>
#include <isograd/error.hpp>

#include "io/input_file.hpp"
#include "runtime/function_ref.hpp"

namespace isograd::io {

// Whole lines of a file. `end[-1]` is a line end, and `text_padding` bytes after it are readable.
struct Text {
  const char* begin;
  // Records that start here or later belong to the next chunk.
  const char* stop;
  const char* end;
};
inline constexpr std::size_t text_padding = 32;

// What a parser throws. scan_chunks() turns it into a TextError with the file and line.
struct Fault {
  const char* where;
  // Follows the line number, so it starts with ": " or ", ".
  std::string message;
};

class TextError : public DataError {
 public:
  TextError(const InputFile& file, std::uint64_t offset, const std::string& message)
      : DataError(file.place(offset) + message), offset_(offset) {}

  std::uint64_t offset() const { return offset_; }

 private:
  std::uint64_t offset_;
};

// Parses one chunk after another into a result of its own.
class ChunkWorker {
 public:
  virtual ~ChunkWorker() = default;

  // Drops the result.
  virtual void clear() = 0;
  // Adds records to the result, and returns the start of the first that it leaves: one at or past
  // `stop`, one that runs past `end`, or one for which it has no room.
  virtual const char* parse(const Text& text) = 0;
  virtual bool full() const { return false; }
  // The result is right. Called in the file's order, on one thread, with the share read so far.
  virtual void commit(double progress) = 0;
  // Follows commit(), in parallel with other workers.
  virtual void deliver() {}
};

struct TextRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  // A typical line's length.
  std::size_t line_bytes = 0;
  // Small enough that a chunk and its numbers stay in a core's cache.
  std::size_t least_chunk_bytes = std::size_t{256} << 10;

  std::size_t chunk_bytes() const { return std::max(least_chunk_bytes, 4 * line_bytes); }
};

// Commits exactly the records that one parser going from start to end would find, and throws the
// fault that it would meet first. Threads guess that a record starts after the first line end of
// their chunk; a chunk whose guess fell inside quotes is parsed again.
void scan_chunks(const Engine& engine, const InputFile& file, const TextRange& range,
                 runtime::FunctionRef<std::unique_ptr<ChunkWorker>()> make_worker);

// Throws DataError if the line at `offset`, of which `bytes` were read, is past the limit.
void require_short_line(const InputFile& file, std::uint64_t offset, std::size_t bytes);

}  // namespace isograd::io
