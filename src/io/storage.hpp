#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include <isograd/buffer.hpp>
#include <isograd/io/table.hpp>

namespace isograd::io {

// Features, targets and weights, each in a row-major array of its own, as the kernels like best.
template <Scalar T>
class Storage {
 public:
  Storage() = default;
  explicit Storage(const Shape& shape)
      : widths_{shape.features, shape.targets, shape.weighted ? std::size_t{1} : 0} {}

  std::size_t capacity() const { return capacity_; }

  // Makes room for `rows`, and keeps the first `kept`. Room that is never filled costs no memory.
  void reserve(std::size_t rows, std::size_t kept);

  // Stores rows that are laid out as a RowSource's. Threads may store different rows at once.
  void put(std::size_t first, std::size_t count, const T* table) const;

  // Removes the levels that none of the first `rows` has, and columns that are left with one.
  void remove_unused_levels(std::size_t rows, std::vector<SourceColumn>& features,
                            std::vector<std::string>& notices);

  // Hands the first `rows` over.
  Table release(std::size_t rows);

 private:
  std::array<std::size_t, 3> widths_{};
  std::array<Buffer, 3> arrays_;
  std::size_t capacity_ = 0;
};

// Copies rows of a table that has only features, to rows `stride` apart.
template <Scalar T>
void copy_features(const Table& table, std::size_t first, std::size_t count, T* out,
                   std::size_t stride);

}  // namespace isograd::io
