#include "mpi/partition.hpp"

#include <algorithm>
#include <bit>

namespace isograd::mpi {

using contract::leaf_rows;

RowRange even_share(std::size_t rows, std::size_t rank, std::size_t ranks) {
  const std::size_t leaves = leaves_in(rows);
  const std::size_t grain = std::bit_floor(std::max<std::size_t>(1, leaves / ranks / 128));
  const auto start = [&](std::size_t index) {
    const auto leaf = static_cast<std::size_t>((__uint128_t{leaves} * index + ranks - 1) / ranks);
    return std::min(rows, (leaf + grain - 1) / grain * grain * leaf_rows);
  };
  return {start(rank), start(rank + 1) - start(rank)};
}

std::size_t Partition::owner(std::size_t leaf) const {
  const auto after = std::upper_bound(starts_.begin(), starts_.end(), leaf * leaf_rows);
  return static_cast<std::size_t>(after - starts_.begin()) - 1;
}

RowRange Partition::lent_by(std::size_t rank) const {
  return {starts_[rank], std::min(starts_[rank + 1], first_leaf(rank) * leaf_rows) - starts_[rank]};
}

RowRange Partition::straddling_leaf(std::size_t rank) const {
  const std::size_t end = std::min(starts_.back(), end_leaf(rank) * leaf_rows);
  if (first_leaf(rank) == end_leaf(rank) || end == starts_[rank + 1]) {
    return {starts_[rank + 1], 0};
  }
  const std::size_t first = (end_leaf(rank) - 1) * leaf_rows;
  return {first, end - first};
}

}  // namespace isograd::mpi
