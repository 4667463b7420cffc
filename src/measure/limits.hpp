#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <isograd/dataset.hpp>
#include <isograd/engine.hpp>

#include "measure/loops.hpp"

// Probes of what the hardware allows. Time them beside the work that they bound.
namespace isograd::measure {

using Bytes = std::span<const std::byte>;

// The memory that holds a view's features and targets, each byte once. Strides must be positive.
template <Scalar T>
std::vector<Bytes> memory_of(const DatasetView<T>& data);

// Reads memory and does nothing else, as fast as it can on at most the engine's threads.
class ReadProbe {
 public:
  // Tries each way of reading on these very bytes, and keeps the fastest.
  ReadProbe(const Engine& engine, const std::vector<Bytes>& regions);

  // Reads the whole cache lines of each region, and returns the exclusive or of their words.
  std::uint64_t run() const { return read(way_); }

  std::size_t bytes() const { return bytes_; }

 private:
  struct Way {
    ReadPattern pattern;
    bool threaded;
  };

  std::uint64_t read(const Way& way) const;
  std::uint64_t read_part(std::size_t part, std::size_t parts, ReadPattern pattern) const;

  Engine engine_;
  const Loops& loops_;
  std::vector<Bytes> regions_;
  std::size_t bytes_ = 0;
  Way way_{};
};

// Keeps the multiply-add units of the engine's threads full for a millisecond or two, and returns
// the floating-point operations done.
double run_multiply_adds(const Engine& engine, bool single_precision);

}  // namespace isograd::measure
