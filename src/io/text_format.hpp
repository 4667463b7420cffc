#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <isograd/engine.hpp>
#include <isograd/io/reader.hpp>

#include "io/chunks.hpp"
#include "io/request.hpp"

namespace isograd::io {

// Parsed rows, one after another. A missing value is NaN.
template <Scalar T>
struct Block {
  std::unique_ptr<T[]> values;
  std::size_t rows = 0;
  bool has_missing = false;
  // Its place in the table, which the sink sets.
  std::size_t first_row = 0;
};

// Where parsed rows go.
template <Scalar T>
class Sink {
 public:
  virtual ~Sink() = default;

  // Starts the table, or starts it again. `shape.rows` is zero if it is not known.
  virtual void begin(const std::vector<SourceColumn>& features, const Shape& shape) = 0;
  // Called in the file's order, with the share of it read so far. May remove rows from the block.
  virtual void admit(Block<T>& block, double progress) = 0;
  // Follows admit(), on several threads at once.
  virtual void place(const Block<T>& block) = 0;
};

// A worker that fills a block for a sink.
template <Scalar T>
class BlockWorker : public ChunkWorker {
 public:
  BlockWorker(Sink<T>& sink, std::size_t columns, const TextRange& range)
      : sink_(sink), columns_(columns), capacity_(range.chunk_bytes() / columns + 1) {
    block_.values = std::make_unique_for_overwrite<T[]>(capacity_ * columns);
  }

  void clear() override {
    block_.rows = 0;
    block_.has_missing = false;
  }
  bool full() const final { return block_.rows == capacity_; }
  void commit(double progress) override { sink_.admit(block_, progress); }
  void deliver() final { sink_.place(block_); }

 protected:
  const Block<T>& get_block() const { return block_; }
  void zero_block() { std::fill_n(block_.values.get(), capacity_ * columns_, T{0}); }
  T* next_row() { return block_.values.get() + block_.rows * columns_; }

  void keep_row(bool has_missing) {
    ++block_.rows;
    block_.has_missing |= has_missing;
  }

 private:
  Sink<T>& sink_;
  std::size_t columns_;
  std::size_t capacity_;
  Block<T> block_;
};

// A table in text, of one format or another.
class TextFormat {
 public:
  virtual ~TextFormat() = default;

  virtual const Columns& columns() const = 0;

  // Both return notices.
  virtual std::vector<std::string> parse(const Request& request, Sink<double>& sink) const = 0;
  virtual std::vector<std::string> parse(const Request& request, Sink<float>& sink) const = 0;

  struct Match {
    Request request;
    // If set, the request is for this other view of the file.
    std::shared_ptr<const TextFormat> format;
  };

  // The columns that stand for those of `schema`.
  virtual Match match(const Schema& schema) const { return {match_columns(columns(), schema), {}}; }
};

// The first lines of a range of a file: enough to tell its format and layout by.
struct Head {
  Head(const InputFile& file, std::uint64_t begin);

  std::uint64_t offset_of(const char* where) const { return offset + (where - text.data()); }

  // Ends in a line end.
  std::string text;
  std::uint64_t offset = 0;
};

bool is_libsvm(const Head& head, const ReadOptions& options);

std::unique_ptr<TextFormat> open_libsvm(const Engine& engine, std::shared_ptr<const InputFile> file,
                                        const TextRange& range, const ReadOptions& options);

std::unique_ptr<TextFormat> open_delimited(const Engine& engine,
                                           std::shared_ptr<const InputFile> file, const Head& head,
                                           const TextRange& range, const ReadOptions& options);

// Either of the above. Tests and fuzzers choose tiny chunks, to put a boundary everywhere.
std::unique_ptr<TextFormat> open_text(const Engine& engine, std::shared_ptr<const InputFile> file,
                                      const ReadOptions& options, std::size_t least_chunk_bytes);

}  // namespace isograd::io
