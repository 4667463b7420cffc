#pragma once

#include <cstddef>

#include "kernels/contract.hpp"
#include "kernels/table.hpp"

// How much scratch memory the kernels need, and how they divide it. Like all code that is compiled
// once for each instruction set, it has internal linkage.
namespace isograd::kernels {
namespace {

// Up to this many features, a row is too short to fill a vector.
inline constexpr std::size_t narrow_features = 8;

// Columns that are worked through at a time, where a kernel need not see whole rows.
inline constexpr std::size_t slab_columns = 32;

// The batched kernel takes as many points through a leaf together as fit in this many bytes.
inline constexpr std::size_t most_panel_row_bytes = 128;

constexpr std::size_t smaller(std::size_t left, std::size_t right) {
  return left < right ? left : right;
}

constexpr std::size_t round_up(std::size_t count, std::size_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

// An odd number of cache lines, so that a tile's columns do not crowd into a few cache sets.
template <class T>
constexpr std::size_t tile_stride(std::size_t rows) {
  return round_up(rows, contract::lanes<T>) | contract::lanes<T>;
}

constexpr bool has_columns(const Matrix& matrix, const Rows& rows) {
  return matrix.row_stride == 1 && rows.index == nullptr;
}

constexpr bool has_long_rows(const Matrix& matrix) {
  return matrix.column_stride == 1 && matrix.columns > narrow_features;
}

constexpr std::size_t tile_bytes(const Rows& rows, std::size_t columns) {
  return columns * tile_stride<float>(smaller(rows.count, contract::leaf_rows)) * sizeof(double);
}

// A few dozen numbers for each feature, a strip of short rows, and a few numbers for each row.
constexpr std::size_t base_bytes(const Rows& rows) {
  return (rows.x.columns + 32) * 128 + (16 << 10) + 16 * contract::leaf_rows * sizeof(double);
}

// For gradient and differences, which work in place unless the layout forbids it.
constexpr std::size_t gradient_bytes(const Rows& rows) {
  const bool in_place = has_columns(rows.x, rows) || has_long_rows(rows.x);
  return base_bytes(rows) + (in_place ? 0 : tile_bytes(rows, rows.x.columns + rows.y.columns));
}

// A copy of the leaf; the points in double and in float; and their targets and residuals.
constexpr std::size_t gradients_bytes(const Rows& rows) {
  return base_bytes(rows) + tile_bytes(rows, rows.x.columns) +
         3 * (rows.x.columns + sums_after_features + contract::leaf_rows) * most_panel_row_bytes;
}

// Rows that row_steps lays out at a time when their features are not side by side.
constexpr std::size_t row_step_block(std::size_t features) {
  return features <= 4096 ? contract::leaf_rows : 16;
}

constexpr std::size_t row_steps_bytes(const Rows& rows) {
  const std::size_t features = rows.x.columns;
  const std::size_t block = rows.x.column_stride == 1 ? 0 : row_step_block(features) + 32;
  return base_bytes(rows) + block * (2 * features + rows.y.columns + 32) * sizeof(double);
}

// For summary and terms.
constexpr std::size_t slab_bytes(const Rows& rows) {
  return base_bytes(rows) + tile_bytes(rows, 2 * slab_columns);
}

// For predict, moments and exact_moments, over this many terms.
constexpr std::size_t moments_bytes(const Rows& rows, std::size_t terms) {
  return slab_bytes(rows) + tile_bytes(rows, 4 * (terms + rows.y.columns + 2));
}

// Hands out cache-aligned pieces of the scratch memory.
class Workspace {
 public:
  explicit Workspace(void* scratch) : next_(static_cast<char*>(scratch)) {}

  template <class T>
  T* take(std::size_t count) {
    void* piece = next_;
    next_ += round_up(count * sizeof(T), 64);
    return static_cast<T*>(piece);
  }

 private:
  char* next_;
};

}  // namespace
}  // namespace isograd::kernels
