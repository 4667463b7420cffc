#include "data/source.hpp"

#include <algorithm>
#include <mutex>
#include <string>
#include <type_traits>

#include <isograd/error.hpp>

#include "kernels/contract.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/isa.hpp"

namespace isograd {
namespace data {
namespace {

// Keeps every product of a column count and a buffer's rows far from overflow.
constexpr std::size_t max_columns = std::size_t{1} << 28;

[[noreturn]] void refuse(const char* what, std::size_t count, const char* why, std::size_t limit) {
  throw ArgumentError(what + std::to_string(count) + why + std::to_string(limit));
}

template <Scalar T>
Shape checked_shape(const DatasetView<T>& view) {
  if (view.y.columns != 0 && view.y.rows != view.x.rows) {
    refuse("the targets have ", view.y.rows, " rows, but the features have ", view.x.rows);
  }
  if (view.weights.columns > 1) {
    refuse("the row weights have ", view.weights.columns, " columns, not ", 1);
  }
  if (view.weights.columns == 1 && view.weights.rows != view.x.rows) {
    refuse("there are ", view.weights.rows, " row weights, but the features have ", view.x.rows);
  }
  for (const MatrixView<T>* part : {&view.x, &view.y, &view.weights}) {
    if (part->data == nullptr && part->columns != 0 && part->rows != 0) {
      throw ArgumentError("a view of the data has a null pointer");
    }
  }
  return {view.x.rows, view.x.columns, view.y.columns, view.weights.columns == 1};
}

template <Scalar T>
kernels::Matrix matrix(const MatrixView<T>& view) {
  return {view.data, view.row_stride, view.column_stride, view.columns};
}

// A caller's RowSource.
template <Scalar T>
class StreamSource final : public Source {
 public:
  explicit StreamSource(const RowSource<T>& source)
      : Source(source.shape(), std::is_same_v<T, float>),
        source_(source),
        thread_safe_(source.thread_safe()) {}

  std::size_t fetch_bytes(std::size_t rows) const override { return rows * row_bytes(); }

  // Long enough to spread the cost of a call, and short enough to stay in the second-level cache.
  std::size_t fetch_leaves() const override {
    return std::max<std::size_t>(1, (std::size_t{1} << 19) / fetch_bytes(contract::leaf_rows));
  }

  kernels::Rows fetch(const Engine& /*engine*/, const RowSet& rows, void* buffer) const override {
    T* table = static_cast<T*>(buffer);
    const std::size_t columns = shape().columns();
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!thread_safe_) {
      lock.lock();
    }
    if (rows.index == nullptr) {
      source_.read(rows.first, rows.count, table);
    }
    for (std::size_t start = 0, end = 1; rows.index != nullptr && start < rows.count; ++end) {
      if (end == rows.count || rows.index[end] != rows.index[end - 1] + 1) {
        source_.read(rows.index[start], end - start, table + start * columns);
        start = end;
      }
    }
    return table_rows(table, rows.count, columns, 1);
  }

 private:
  const RowSource<T>& source_;
  bool thread_safe_;
  mutable std::mutex mutex_;
};

template <Scalar T>
void require_length(std::span<const T> x, std::span<const T> y, std::size_t features) {
  if (features > max_columns || __uint128_t{y.size()} * features != x.size()) {
    throw ArgumentError("x has " + std::to_string(x.size()) + " values, which is not " +
                        std::to_string(features) + " features for each of " +
                        std::to_string(y.size()) + " targets");
  }
}

}  // namespace

Source::Source(const Shape& shape, bool is_float) : shape_(shape), is_float_(is_float) {
  if (shape.rows > max_rows) {
    refuse("the data has ", shape.rows, " rows; the limit is ", max_rows);
  }
  if (std::max(shape.features, shape.targets) > max_columns) {
    refuse("the data has ", std::max(shape.features, shape.targets), " columns; the limit is ",
           max_columns);
  }
}

const kernels::Typed& Source::kernels(const Engine& engine) const {
  const kernels::Table& table = runtime::kernels_of(engine);
  return is_float_ ? table.f32 : table.f64;
}

kernels::Rows Source::table_rows(const void* table, std::size_t count, std::size_t row_stride,
                                 std::size_t column_stride) const {
  const kernels::Matrix all{table, static_cast<std::ptrdiff_t>(row_stride),
                            static_cast<std::ptrdiff_t>(column_stride), shape_.columns()};
  kernels::Rows rows{};
  rows.x = columns_of(all, 0, shape_.features);
  rows.y = columns_of(all, shape_.features, shape_.targets);
  rows.weights = columns_of(all, shape_.features + shape_.targets, shape_.weighted ? 1 : 0);
  rows.count = count;
  return rows;
}

template <Scalar T>
MemorySource::MemorySource(const DatasetView<T>& view)
    : Source(checked_shape(view), std::is_same_v<T, float>),
      x_(matrix(view.x)),
      y_(matrix(view.y)),
      weights_(matrix(view.weights)) {}

template MemorySource::MemorySource(const DatasetView<float>&);
template MemorySource::MemorySource(const DatasetView<double>&);

MemorySource::MemorySource(const Source& origin, const kernels::Rows& rows)
    : Source({rows.count, rows.x.columns, rows.y.columns, rows.weights.columns != 0},
             origin.is_float()),
      x_(rows.x),
      y_(rows.y),
      weights_(rows.weights) {}

kernels::Rows MemorySource::fetch(const Engine& /*engine*/, const RowSet& rows,
                                  void* /*buffer*/) const {
  // Data that stays in the second-level cache is only slowed by prefetches.
  const bool cached = shape().rows * row_bytes() <= std::size_t{1} << 20;
  const std::size_t ahead = cached ? 0 : rows.ahead;
  return {x_, y_, weights_, rows.index, rows.first, rows.count, ahead, nullptr, nullptr};
}

void with_source(const Data& data, runtime::FunctionRef<void(const Source&)> body) {
  struct Visitor {
    runtime::FunctionRef<void(const Source&)> body;
    void operator()(const DatasetView<double>& view) const { body(MemorySource(view)); }
    void operator()(const DatasetView<float>& view) const { body(MemorySource(view)); }
    void operator()(const RowSource<double>* rows) const { body(StreamSource<double>(*rows)); }
    void operator()(const RowSource<float>* rows) const { body(StreamSource<float>(*rows)); }
    void operator()(const Source* source) const { body(*source); }
  };
  const runtime::FloatMode mode;
  std::visit(Visitor{body}, data.rows());
}

}  // namespace data

Shape Data::shape() const {
  Shape result;
  data::with_source(*this, [&](const data::Source& source) { result = source.shape(); });
  return result;
}

template <Scalar T>
DatasetView<T> DatasetView<T>::row_major(std::span<const T> x, std::span<const T> y,
                                         std::size_t features) {
  data::require_length(x, y, features);
  return {MatrixView<T>::row_major(x.data(), y.size(), features), MatrixView<T>::vector(y)};
}

template <Scalar T>
DatasetView<T> DatasetView<T>::column_major(std::span<const T> x, std::span<const T> y,
                                            std::size_t features) {
  data::require_length(x, y, features);
  return {MatrixView<T>::column_major(x.data(), y.size(), features), MatrixView<T>::vector(y)};
}

template struct DatasetView<float>;
template struct DatasetView<double>;

}  // namespace isograd
