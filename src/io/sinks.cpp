#include "io/sinks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/cell.hpp"
#include "io/system.hpp"

namespace isograd::io {

void OutsideTargets::require_rows(std::size_t rows, const std::string& data_file) const {
  if (count() > 0 && table.shape().rows != rows) {
    throw DataError(
        fmt::format("{} has {} rows, but {} has {}", data_file, rows, file, table.shape().rows));
  }
}

void refuse_featureless(const std::string& file, const std::vector<std::string>& notices) {
  std::string message = file + " has no column left to be a feature";
  for (std::size_t index = 0; index < std::min<std::size_t>(notices.size(), 8); ++index) {
    message += "; " + notices[index];
  }
  throw DataError(notices.empty() ? message + "; if it has more columns, check --delimiter"
                                  : message);
}

template <Scalar T>
void CountingSink<T>::begin(const std::vector<SourceColumn>& features, const Shape& shape) {
  features_ = features;
  shape_ = shape;
  rows_read_ = 0;
  rows_ = 0;
  missing_counts_.assign(shape.columns(), 0);
}

template <Scalar T>
void CountingSink<T>::admit(Block<T>& block, double /*progress*/) {
  if (rules_.outside.count() > 0) {
    add_outside_targets(block);
  }
  rows_read_ += block.rows;
  if (block.has_missing && rules_.missing) {
    drop_incomplete(block);
  }
  block.first_row = rows_;
  rows_ += block.rows;
}

template <Scalar T>
void CountingSink<T>::add_outside_targets(Block<T>& block) const {
  const OutsideTargets& outside = rules_.outside;
  const std::size_t available = outside.table.shape().rows;
  const std::size_t stride = shape_.columns();
  T* const targets = block.values.get() + shape_.features;
  if (rows_read_ + block.rows > available) {
    // Rows are still counted, so that check() can give both totals.
    std::fill_n(block.values.get(), block.rows * stride, T{0});
    return;
  }
  copy_features(outside.table, rows_read_, block.rows, targets, stride);
  for (std::size_t row = 0; row < block.rows && rules_.missing; ++row) {
    const T* values = targets + row * stride;
    if (std::any_of(values, values + shape_.targets, [](T value) { return std::isnan(value); })) {
      if (!outside.is_text) {
        throw DataError(
            fmt::format("{}, row {}: a target is NaN", outside.file, rows_read_ + row + 1));
      }
      block.has_missing = true;
    }
  }
}

template <Scalar T>
void CountingSink<T>::drop_incomplete(Block<T>& block) {
  const std::size_t width = shape_.columns();
  T* const values = block.values.get();
  T* const end = values + block.rows * width;
  T* out = values;
  for (T* next = values; next < end;) {
    T* const gap = std::find_if(next, end, [](T value) { return std::isnan(value); });
    T* const row = gap - (gap - values) % width;
    for (T* cell = gap; gap < end && cell < row + width; ++cell) {
      missing_counts_[cell - row] += std::isnan(*cell);
    }
    out = out == next ? row : std::copy(next, row, out);
    next = gap < end ? row + width : end;
  }
  block.rows = (out - values) / width;
}

template <Scalar T>
std::string CountingSink<T>::name_at(std::size_t place) const {
  for (const SourceColumn& feature : features_) {
    const std::size_t count = std::max<std::size_t>(feature.levels.size(), 2) - 1;
    if (place < count) {
      return "column " + show(feature.name);
    }
    place -= count;
  }
  const Request& request = rules_.request;
  if (place < request.outside_targets) {
    return rules_.outside.file;
  }
  const std::size_t column =
      place < request.targets.size() ? request.targets[place] : request.weights.value_or(0);
  return "column " + show(rules_.columns.names()[column]);
}

template <Scalar T>
void CountingSink<T>::check(const std::vector<std::string>& notices) const {
  const std::string& file = rules_.columns.file();
  if (features_.empty()) {
    refuse_featureless(file, notices);
  }
  if (rows_read_ == 0) {
    throw DataError(file + " has no rows");
  }
  rules_.outside.require_rows(rows_read_, file);
  if (rows_ == 0 || (rules_.missing == Missing::automatic && rows_dropped() > rows_)) {
    const auto worst = std::max_element(missing_counts_.begin(), missing_counts_.end());
    throw DataError(fmt::format(
        "{}: {} of {} rows have a missing value, {} of them in {}; leave it out with --ignore{}",
        file, rows_dropped(), rows_read_, *worst, name_at(worst - missing_counts_.begin()),
        rows_ == 0 ? "" : ", or give --missing drop"));
  }
}

template <Scalar T>
void MemorySink<T>::begin(const std::vector<SourceColumn>& features, const Shape& shape) {
  CountingSink<T>::begin(features, shape);
  storage_ = Storage<T>(shape);
  if (shape.rows > 0 && shape.features > 0) {
    grow(shape.rows, static_cast<double>(shape.rows), 0);
  }
}

template <Scalar T>
void MemorySink<T>::admit(Block<T>& block, double progress) {
  CountingSink<T>::admit(block, progress);
  const std::size_t rows = this->rows();
  if (rows > storage_.capacity()) {
    grow(rows, static_cast<double>(rows) / progress, block.first_row);
  }
}

// The rows of a text file are counted only as they are parsed, so room is made for a good many more
// than the share read so far suggests.
template <Scalar T>
void MemorySink<T>::grow(std::size_t needed, double expected, std::size_t kept) {
  const std::size_t columns = this->shape_.columns();
  const auto row_bytes = static_cast<double>(columns * sizeof(T));
  double rows = expected == static_cast<double>(needed) ? expected : 1.5 * expected;
  if (rows * row_bytes > small_table_bytes) {
    const auto budget = static_cast<double>(*(budget_ = budget_ ? budget_ : memory_budget()));
    if (static_cast<double>(needed) * row_bytes > budget || expected * row_bytes > 4 * budget) {
      throw DataError(fmt::format(
          "{} is too large to hold densely: about {:.0f} rows of {} columns take {}, "
          "and memory allows {}; a .npy file from `isograd convert` is read a piece at a time",
          this->rules_.columns.file(), expected, columns, describe_bytes(expected * row_bytes),
          describe_bytes(budget)));
    }
    rows = std::min(rows, budget / row_bytes);
  }
  storage_.reserve(std::max(needed, static_cast<std::size_t>(rows)), kept);
}

template <Scalar T>
void MemorySink<T>::place(const Block<T>& block) {
  storage_.put(block.first_row, block.rows, block.values.get());
}

template <Scalar T>
Table MemorySink<T>::finish(std::vector<std::string> notices) {
  this->check(notices);
  if (this->rows_dropped() > 0) {
    storage_.remove_unused_levels(this->rows(), this->features_, notices);
    this->check(notices);
  }
  Table table = storage_.release(this->rows());
  table.rows_dropped = this->rows_dropped();
  table.schema.features = std::move(this->features_);
  table.notices = std::move(notices);
  return table;
}

template <Scalar T>
void NpySink<T>::begin(const std::vector<SourceColumn>& features, const Shape& shape) {
  CountingSink<T>::begin(features, shape);
  if (writer_) {
    file_.clear();
  }
  file_.require_space(shape.rows * shape.columns() * sizeof(T));
  writer_.emplace(file_, promised_rows_, shape.columns());
}

template <Scalar T>
void NpySink<T>::admit(Block<T>& block, double progress) {
  CountingSink<T>::admit(block, progress);
  writer_.value().write(
      MatrixView<T>::row_major(block.values.get(), block.rows, this->shape_.columns()));
}

template <Scalar T>
void NpySink<T>::finish() {
  writer_.value().finish();
}

template class CountingSink<float>;
template class CountingSink<double>;
template class MemorySink<float>;
template class MemorySink<double>;
template class NpySink<float>;
template class NpySink<double>;

}  // namespace isograd::io
