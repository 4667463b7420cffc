#pragma once

#include <cstddef>
#include <cstdint>

#include <isograd/engine.hpp>

#include "kernels/table.hpp"

namespace isograd::data {

// Well-mixed 64-bit words from a counter (SplitMix64's output function).
std::uint64_t hash(std::uint64_t key, std::uint64_t counter);

// Which row comes at each position of an epoch. It is computed from a key, so there is no table,
// and any stretch of it can be had at once.
class RowOrder {
 public:
  // Whole blocks of rows in a random order, with a short last block left at the end. Blocks of one
  // row give a row shuffle.
  static RowOrder shuffled(std::size_t rows, std::size_t block_rows, std::uint64_t key);

  // Independent, uniform draws.
  static RowOrder with_replacement(std::size_t rows, std::uint64_t key);

  // Rows from a multiple of this on are consecutive for this long.
  std::size_t block_rows() const { return block_rows_; }

  void fill(const Engine& engine, std::size_t first, std::size_t count, std::uint64_t* index) const;

 private:
  RowOrder() = default;

  std::size_t rows_ = 0;
  std::size_t block_rows_ = 1;
  std::uint64_t key_ = 0;
  bool replacement_ = false;
  kernels::Permutation blocks_{};
};

// The block of a block shuffle: whole leaves, long enough for sequential reads, yet at least a
// thousand to a large dataset.
std::size_t shuffle_block_rows(std::size_t rows, std::size_t features);

}  // namespace isograd::data
