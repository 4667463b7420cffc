#include "data/views.hpp"

#include <algorithm>

#include "kernels/lookahead.hpp"
#include "runtime/scratch.hpp"

namespace isograd::data {
namespace {

using contract::leaf_rows;

Shape with(Shape shape, std::size_t Shape::* part, std::size_t count) {
  shape.*part = count;
  return shape;
}

std::size_t scaled_down(std::size_t value, std::size_t numerator, std::size_t denominator) {
  return static_cast<std::size_t>(__uint128_t{value} * numerator / denominator);
}

std::size_t count_eligible_rows(const Source& base, std::span<const std::uint64_t> eligible_rows) {
  return eligible_rows.empty() ? base.shape().rows : eligible_rows.size();
}

// Copies one row of a matrix, and prefetches another.
template <class T>
void copy_row(const kernels::Matrix& matrix, std::uint64_t row, std::uint64_t later, T* to) {
  const auto start = [&](std::uint64_t number) {
    return static_cast<const T*>(matrix.data) +
           static_cast<std::ptrdiff_t>(number) * matrix.row_stride;
  };
  const auto count = static_cast<std::ptrdiff_t>(matrix.columns);
  if (matrix.column_stride == 1 && count > 4) {
    // The hardware follows a long row once it has been shown the start.
    const std::size_t bytes = std::min<std::size_t>(matrix.columns * sizeof(T), 512);
    for (std::size_t offset = 0; offset < bytes; offset += kernels::cache_line) {
      kernels::prefetch(start(later), offset);
    }
    kernels::prefetch(start(later), bytes - 1);
    std::copy_n(start(row), count, to);
    return;
  }
  for (std::ptrdiff_t column = 0; column < count; ++column) {
    kernels::prefetch(start(later) + column * matrix.column_stride);
    to[column] = start(row)[column * matrix.column_stride];
  }
}

template <class T>
kernels::Rows copy_rows(const kernels::Rows& from, T* x) {
  T* y = x + from.count * from.x.columns;
  T* weights = y + from.count * from.y.columns;
  for (std::size_t at = 0; at < from.count; ++at) {
    const std::uint64_t row = from.index[at];
    const std::uint64_t later = from.index[std::min(at + kernels::scattered_lead, from.count - 1)];
    copy_row(from.x, row, later, x + at * from.x.columns);
    copy_row(from.y, row, later, y + at * from.y.columns);
    copy_row(from.weights, row, later, weights + at);
  }
  const auto packed = [](const T* data, std::size_t columns) {
    return kernels::Matrix{data, static_cast<std::ptrdiff_t>(columns), 1, columns};
  };
  return {packed(x, from.x.columns),
          packed(y, from.y.columns),
          packed(weights, from.weights.columns),
          nullptr,
          0,
          from.count,
          0,
          nullptr,
          nullptr};
}

}  // namespace

kernels::Rows CopiedSource::fetch(const Engine& engine, const RowSet& rows, void* buffer) const {
  const kernels::Rows from = base_.fetch(engine, rows, nullptr);
  return is_float() ? copy_rows(from, static_cast<float*>(buffer))
                    : copy_rows(from, static_cast<double*>(buffer));
}

TargetSource::TargetSource(const Source& base)
    : DerivedSource(base, with(base.shape(), &Shape::features, 0), base.is_float()) {}

kernels::Rows TargetSource::fetch(const Engine& engine, const RowSet& rows, void* buffer) const {
  kernels::Rows fetched = base_.fetch(engine, rows, buffer);
  fetched.x.columns = 0;
  return fetched;
}

FeatureSource::FeatureSource(const Source& base, std::span<const std::size_t> features)
    : DerivedSource(base, with(base.shape(), &Shape::features, features.size()), base.is_float()),
      features_(features) {}

std::size_t DerivedSource::get_tile_stride(std::size_t rows) const {
  return is_float() ? kernels::tile_stride<float>(rows) : kernels::tile_stride<double>(rows);
}

kernels::Rows FeatureSource::fetch(const Engine& engine, const RowSet& rows, void* buffer) const {
  const runtime::Scratch base_buffer(base_.fetch_bytes(rows.count));
  const kernels::Rows all = base_.fetch(engine, rows, base_buffer.as<void>());
  auto* tile = static_cast<char*>(buffer);
  const std::size_t stride = get_tile_stride(rows.count);
  const auto append = [&](const kernels::Matrix& matrix) {
    kernels(engine).copy(matrix, all, tile, stride);
    tile += matrix.columns * stride * value_bytes();
  };
  for (const std::size_t feature : features_) {
    append(columns_of(all.x, feature, 1));
  }
  append(all.y);
  append(all.weights);
  return table_rows(buffer, rows.count, 1, stride);
}

TargetRangeSource::TargetRangeSource(const Source& base, std::size_t first, std::size_t count)
    : DerivedSource(base, with(base.shape(), &Shape::targets, count), base.is_float()),
      first_(first) {}

kernels::Rows TargetRangeSource::fetch(const Engine& engine, const RowSet& rows,
                                       void* buffer) const {
  kernels::Rows fetched = base_.fetch(engine, rows, buffer);
  fetched.y = columns_of(fetched.y, first_, shape().targets);
  return fetched;
}

TermRecipe::TermRecipe(const Shape& shape, std::size_t degree, const Expansion* expansion)
    : basis{degree, false, nullptr} {
  if (expansion != nullptr) {
    basis.chebyshev = expansion->chebyshev;
    basis.origin_scale = expansion->origin_scale.empty() ? nullptr : expansion->origin_scale.data();
    frame = {expansion->centre, expansion->scale};
    frame.centre.resize(shape.columns(), 0);
    frame.scale.resize(shape.columns(), 1);
  }
}

TermSource::TermSource(const Source& base, std::size_t degree, const Expansion* expansion,
                       std::span<const std::size_t> indicator_features)
    : DerivedSource(base, with(base.shape(), &Shape::features, base.shape().features * degree),
                    false),
      recipe_(base.shape(), degree, expansion),
      indicator_features_(indicator_features) {}

std::size_t TermSource::fetch_bytes(std::size_t rows) const {
  return kernels::tile_stride<double>(rows) * row_bytes();
}

std::size_t TermSource::fetch_leaves() const {
  // Rows in memory cost nothing to ask for, so their tile can be small enough to stay in cache.
  return base_.fetch_bytes(1) == 0
             ? 1
             : std::max<std::size_t>(1, base_.fetch_leaves() / recipe_.basis.degree);
}

kernels::Rows TermSource::fetch(const Engine& engine, const RowSet& rows, void* buffer) const {
  const runtime::Scratch base_buffer(base_.fetch_bytes(rows.count));
  kernels::Rows raw = base_.fetch(engine, rows, base_buffer.as<void>());
  recipe_.frame.apply_to(raw);
  const runtime::Scratch scratch(kernels::slab_bytes(raw));
  const std::size_t stride = kernels::tile_stride<double>(rows.count);
  for (std::size_t first = 0; first < rows.count; first += leaf_rows) {
    base_.kernels(engine).terms(
        kernels::row_range(raw, first, std::min(leaf_rows, rows.count - first)), recipe_.basis,
        static_cast<double*>(buffer) + first, stride, scratch.as<void>());
  }
  const std::size_t degree = recipe_.basis.degree;
  for (const std::size_t feature : indicator_features_) {
    std::fill_n(static_cast<double*>(buffer) + (feature * degree + 1) * stride,
                (degree - 1) * stride, 0);
  }
  return table_rows(buffer, rows.count, 1, stride);
}

SplitSource::SplitSource(const Source& base, std::size_t held_out, std::uint64_t seed, Side side,
                         std::span<const std::uint64_t> eligible_rows)
    : DerivedSource(
          base,
          with(base.shape(), &Shape::rows,
               side == Side::training ? count_eligible_rows(base, eligible_rows) - held_out
                                      : held_out),
          base.is_float()),
      eligible_rows_(eligible_rows),
      held_out_(held_out),
      key_(hash(~seed, 0)),
      side_(side) {}

std::size_t SplitSource::compute_eligible_index(std::size_t row) const {
  const std::size_t rows = count_eligible_rows(base_, eligible_rows_);
  const std::size_t stratum =
      side_ == Side::validation
          ? row
          : static_cast<std::size_t>((__uint128_t{row + 1} * held_out_ - 1) / (rows - held_out_));
  const std::size_t start = scaled_down(stratum, rows, held_out_);
  const std::size_t size = scaled_down(stratum + 1, rows, held_out_) - start;
  const std::size_t chosen = start + hash(key_, stratum) % size;
  if (side_ == Side::validation) {
    return chosen;
  }
  return row + stratum + (row + stratum < chosen ? 0 : 1);
}

std::size_t SplitSource::base_row(std::size_t row) const {
  const std::size_t index = compute_eligible_index(row);
  return eligible_rows_.empty() ? index : eligible_rows_[index];
}

std::size_t SplitSource::original_row(std::size_t row) const {
  return base_.original_row(base_row(row));
}

std::size_t SplitSource::fetch_bytes(std::size_t rows) const {
  return kernels::round_up(rows * sizeof(std::uint64_t), 64) + base_.fetch_bytes(rows);
}

kernels::Rows SplitSource::fetch(const Engine& engine, const RowSet& rows, void* buffer) const {
  kernels::Workspace workspace(buffer);
  auto* index = workspace.take<std::uint64_t>(rows.count);
  for (std::size_t at = 0; at < rows.count; ++at) {
    index[at] = base_row(rows.index != nullptr ? rows.index[at] : rows.first + at);
  }
  return base_.fetch(engine, {0, rows.count, index}, workspace.take<char>(0));
}

}  // namespace isograd::data
