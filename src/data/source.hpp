#pragma once

#include <cstddef>
#include <cstdint>

#include <isograd/dataset.hpp>
#include <isograd/engine.hpp>

#include "kernels/table.hpp"
#include "runtime/function_ref.hpp"

namespace isograd::data {

class Distribution;

// The most rows that a dataset may have; the shuffle's two 32-bit halves cover this many.
inline constexpr std::size_t max_rows = std::size_t{1} << 47;

// Rows index[0] to index[count - 1] or, without an index, `count` rows from `first` on. `ahead`
// more follow in the same way and will be wanted next.
struct RowSet {
  std::size_t first = 0;
  std::size_t count = 0;
  const std::uint64_t* index = nullptr;
  std::size_t ahead = 0;
};

// Rows of either scalar type, from anywhere. Everything above the kernels is written once, on this.
class Source {
 public:
  virtual ~Source() = default;

  const Shape& shape() const { return shape_; }
  bool is_float() const { return is_float_; }
  std::size_t value_bytes() const { return is_float_ ? sizeof(float) : sizeof(double); }
  std::size_t row_bytes() const { return shape_.columns() * value_bytes(); }

  // The kernels for this source's scalar type.
  const kernels::Typed& kernels(const Engine& engine) const;

  // The buffer that fetching this many rows needs; 0 when they are read in place.
  virtual std::size_t fetch_bytes(std::size_t rows) const = 0;

  // The rows, unstandardised. Any number of threads may fetch at once.
  virtual kernels::Rows fetch(const Engine& engine, const RowSet& rows, void* buffer) const = 0;

  // The leaves that a pass fetches at a time.
  virtual std::size_t fetch_leaves() const { return 1; }

  // Not null when other processes hold some of the rows.
  virtual const Distribution* distribution() const { return nullptr; }

  // The row of the caller's data that a row of this source is, for messages.
  virtual std::size_t original_row(std::size_t row) const { return row; }

  // `count` columns, from `first` on, of a matrix of this source's type.
  kernels::Matrix columns_of(kernels::Matrix matrix, std::size_t first, std::size_t count) const {
    const auto offset = static_cast<std::ptrdiff_t>(first * value_bytes());
    matrix.data = static_cast<const char*>(matrix.data) + offset * matrix.column_stride;
    matrix.columns = count;
    return matrix;
  }

 protected:
  // Throws ArgumentError for a shape that cannot be used.
  Source(const Shape& shape, bool is_float);

  // The rows of a table that `fetch` has filled, with the columns in the order of Shape.
  kernels::Rows table_rows(const void* table, std::size_t count, std::size_t row_stride,
                           std::size_t column_stride) const;

 private:
  Shape shape_;
  bool is_float_;
};

// Rows in memory.
class MemorySource final : public Source {
 public:
  template <Scalar T>
  explicit MemorySource(const DatasetView<T>& view);

  // The matrices of rows that `origin` fetched.
  MemorySource(const Source& origin, const kernels::Rows& rows);

  std::size_t fetch_bytes(std::size_t /*rows*/) const override { return 0; }
  kernels::Rows fetch(const Engine& engine, const RowSet& rows, void* buffer) const override;
  std::size_t fetch_leaves() const override { return 64; }

 private:
  kernels::Matrix x_;
  kernels::Matrix y_;
  kernels::Matrix weights_;
};

// Calls body with the Source for the caller's data. It allocates nothing.
void with_source(const Data& data, runtime::FunctionRef<void(const Source&)> body);

}  // namespace isograd::data
