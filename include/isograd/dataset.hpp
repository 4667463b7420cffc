#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <variant>

namespace isograd {

/// The types that data may have. Parameters and results are always double.
template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double>;

/// Borrowed numbers: element (i, j) is `data[i * row_stride + j * column_stride]`. Strides count
/// elements and may be zero or negative. No padding or vector alignment is needed.
template <Scalar T>
struct MatrixView {
  const T* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t column_stride = 0;

  static MatrixView row_major(const T* data, std::size_t rows, std::size_t columns) {
    return {data, rows, columns, static_cast<std::ptrdiff_t>(columns), 1};
  }

  static MatrixView column_major(const T* data, std::size_t rows, std::size_t columns) {
    return {data, rows, columns, 1, static_cast<std::ptrdiff_t>(rows)};
  }

  /// One column.
  static MatrixView vector(std::span<const T> values) {
    return column_major(values.data(), values.size(), 1);
  }

  const T& operator()(std::size_t row, std::size_t column) const {
    return data[static_cast<std::ptrdiff_t>(row) * row_stride +
                static_cast<std::ptrdiff_t>(column) * column_stride];
  }

  /// `count` rows from `first` on.
  MatrixView row_range(std::size_t first, std::size_t count) const {
    const T* start = columns == 0 ? data : data + static_cast<std::ptrdiff_t>(first) * row_stride;
    return {start, count, columns, row_stride, column_stride};
  }

  /// `count` columns from `first` on.
  MatrixView column_range(std::size_t first, std::size_t count) const {
    const T* start = data + static_cast<std::ptrdiff_t>(first) * column_stride;
    return {start, rows, count, row_stride, column_stride};
  }
};

/// Borrowed features, targets and row weights, which must outlive every use of the view.
template <Scalar T>
struct DatasetView {
  MatrixView<T> x = {};
  /// A column for each target; usually one.
  MatrixView<T> y = {};
  /// One column of weights, zero or more, or no column when all rows count alike.
  MatrixView<T> weights = {};

  /// Throws ArgumentError unless `x` holds `features` values for each value of `y`.
  static DatasetView row_major(std::span<const T> x, std::span<const T> y, std::size_t features);
  static DatasetView column_major(std::span<const T> x, std::span<const T> y, std::size_t features);

  std::size_t rows() const { return x.rows; }
  std::size_t features() const { return x.columns; }

  /// `count` rows from `first` on.
  DatasetView row_range(std::size_t first, std::size_t count) const {
    return {x.row_range(first, count), y.row_range(first, count), weights.row_range(first, count)};
  }
};

/// The size of a dataset.
struct Shape {
  std::size_t rows = 0;
  std::size_t features = 0;
  std::size_t targets = 1;
  bool weighted = false;

  /// The values in one row of a RowSource.
  std::size_t columns() const { return features + targets + (weighted ? 1 : 0); }
};

/// Rows that are made or read on demand, for data that does not fit in memory. Blocks of about a
/// megabyte are asked for in any order and more than once (single rows, under a row shuffle), and
/// must hold the same values each time. What `read` throws reaches the caller of isograd.
template <Scalar T>
class RowSource {
 public:
  virtual ~RowSource() = default;

  virtual Shape shape() const = 0;

  /// Fills `table` with `count` rows from `first` on, one after another. Each row is its features,
  /// then its targets, then its weight if there is one.
  virtual void read(std::size_t first, std::size_t count, T* table) const = 0;

  /// Whether `read` may run on several threads at once. Otherwise threads take turns to read while
  /// the others compute.
  virtual bool thread_safe() const { return false; }
};

/// The order of the rows in each epoch of a mini-batch or SGD run.
enum class Shuffle {
  rows,         ///< A new permutation.
  blocks,       ///< Blocks of 256 or more consecutive rows, permuted: fast on disk and on columns.
  replacement,  ///< Independent draws.
  none,         ///< As stored.
};

namespace data {
class Source;
}

/// Any rows that isograd can read: a DatasetView, a RowSource or Synthetic data. It borrows them.
class Data {
 public:
  template <Scalar T>
  Data(const DatasetView<T>& view) : rows_(view) {}

  template <Scalar T>
  Data(const RowSource<T>& source) : rows_(&source) {}

  /// Throws ArgumentError if a view's parts do not agree.
  Shape shape() const;

  /// For isograd's own use.
  explicit Data(const data::Source& source) : rows_(&source) {}
  using Rows = std::variant<DatasetView<double>, DatasetView<float>, const RowSource<double>*,
                            const RowSource<float>*, const data::Source*>;
  const Rows& rows() const { return rows_; }

 private:
  Rows rows_;
};

}  // namespace isograd
