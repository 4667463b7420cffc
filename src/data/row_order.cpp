#include "data/row_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/contract.hpp"
#include "runtime/isa.hpp"

namespace isograd::data {
namespace {

kernels::Permutation permutation(std::size_t size, std::uint64_t key) {
  // A Feistel network on fewer than 64 numbers favours some orders.
  const std::uint64_t largest = std::max<std::uint64_t>(size, 64) - 1;
  const auto bits = static_cast<std::uint32_t>(std::bit_width(largest));
  // The high part must fit in 15 bits, so that the rounds can reduce it with a 32-bit multiply.
  const std::uint32_t low_bits = std::max(bits / 2, std::max(bits, 15U) - 15);
  kernels::Permutation result{
      size, low_bits, static_cast<std::uint32_t>(largest >> low_bits) + 1, {}};
  for (std::size_t index = 0; index < std::size(result.keys); ++index) {
    result.keys[index] = static_cast<std::uint32_t>(hash(key, index));
  }
  return result;
}

}  // namespace

std::uint64_t hash(std::uint64_t key, std::uint64_t counter) {
  std::uint64_t word = key + (counter + 1) * 0x9E3779B97F4A7C15;
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
  return word ^ (word >> 31);
}

RowOrder RowOrder::shuffled(std::size_t rows, std::size_t block_rows, std::uint64_t key) {
  RowOrder order;
  order.rows_ = rows;
  order.block_rows_ = block_rows;
  order.blocks_ = permutation(rows / block_rows, key);
  return order;
}

RowOrder RowOrder::with_replacement(std::size_t rows, std::uint64_t key) {
  RowOrder order;
  order.rows_ = rows;
  order.key_ = key;
  order.replacement_ = true;
  return order;
}

void RowOrder::fill(const Engine& engine, std::size_t first, std::size_t count,
                    std::uint64_t* index) const {
  const kernels::Table& table = runtime::kernels_of(engine);
  if (replacement_) {
    for (std::size_t at = 0; at < count; ++at) {
      index[at] = static_cast<std::uint64_t>((__uint128_t{hash(key_, first + at)} * rows_) >> 64);
    }
  } else if (block_rows_ == 1) {
    table.permute(blocks_, first, count, index);
  } else {
    for (std::size_t done = 0; done < count;) {
      std::uint64_t block = (first + done) / block_rows_;
      const std::size_t offset = (first + done) % block_rows_;
      const std::size_t run = std::min(block_rows_ - offset, count - done);
      if (block < blocks_.size) {
        table.permute(blocks_, block, 1, &block);
      }
      std::iota(index + done, index + done + run, block * block_rows_ + offset);
      done += run;
    }
  }
}

std::size_t shuffle_block_rows(std::size_t rows, std::size_t features) {
  constexpr std::size_t most_values = std::size_t{1} << 18;
  return std::max(contract::leaf_rows,
                  std::bit_floor(std::min(rows / 1024, most_values / (features + 1))));
}

}  // namespace isograd::data
