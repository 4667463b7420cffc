#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <isograd/mpi.hpp>

#include "kernels/contract.hpp"

namespace isograd::mpi {

inline std::size_t leaves_in(std::size_t rows) {
  return (rows + contract::leaf_rows - 1) / contract::leaf_rows;
}

// Whole leaves, within 1% of an even split, and cut where few subtrees make up each part.
RowRange even_share(std::size_t rows, std::size_t rank, std::size_t ranks);

// Which rank holds which rows. A leaf belongs to the rank that holds its first row.
class Partition {
 public:
  // Each rank's first row, and then the number of rows.
  explicit Partition(std::vector<std::size_t> starts) : starts_(std::move(starts)) {}

  RowRange rows_of(std::size_t rank) const {
    return {starts_[rank], starts_[rank + 1] - starts_[rank]};
  }

  std::size_t first_leaf(std::size_t rank) const { return leaves_in(starts_[rank]); }
  std::size_t end_leaf(std::size_t rank) const { return first_leaf(rank + 1); }
  std::size_t owner(std::size_t leaf) const;

  // The rank's first rows, where they complete a leaf that an earlier rank owns.
  RowRange lent_by(std::size_t rank) const;

  // The rank's last leaf, if later ranks hold some of it; otherwise no rows, after its last.
  RowRange straddling_leaf(std::size_t rank) const;

 private:
  std::vector<std::size_t> starts_;
};

}  // namespace isograd::mpi
