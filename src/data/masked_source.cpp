#include "data/masked_source.hpp"

#include <algorithm>
#include <cmath>

#include "data/inspect.hpp"
#include "kernels/workspace.hpp"

namespace isograd::data {
namespace {

using kernels::Rows;

// The layout of the counting pass's result; the first unmasked row's values follow.
enum : std::size_t { masked_count_offset, row_index_offset, row_values_offset };

void merge_counts(double* into, const double* from, std::size_t width) {
  into[masked_count_offset] += from[masked_count_offset];
  keep_first(into + row_index_offset, from + row_index_offset, width - row_index_offset);
}

Shape add_weight_column(Shape shape) {
  shape.weighted = true;
  return shape;
}

}  // namespace

MaskedSource::MaskedSource(const Engine& engine, const Source& base,
                           std::span<const double> max_magnitudes)
    : DerivedSource(base, add_weight_column(base.shape()), base.is_float()),
      max_magnitudes_(max_magnitudes) {
  if (shape().rows == 0 || (!base.shape().weighted && max_magnitudes.empty())) {
    return;
  }
  const std::size_t column_count = shape().features + shape().targets;
  std::vector<double> result(row_values_offset + column_count);
  const auto count_rows = [&](const Rows& leaf, std::size_t position, double* partial) {
    const LeafValues values(base, leaf);
    std::fill_n(partial, result.size(), 0);
    partial[row_index_offset] = HUGE_VAL;
    for (std::size_t row = 0; row < leaf.count; ++row) {
      if (is_masked(values, row)) {
        ++partial[masked_count_offset];
      } else if (partial[row_index_offset] == HUGE_VAL) {
        partial[row_index_offset] = static_cast<double>(position + row);
        for (std::size_t column = 0; column < column_count; ++column) {
          partial[row_values_offset + column] = values.get_value(row, column);
        }
      }
    }
  };
  scan_leaves(engine, base, Selection::all(base), {result.size(), merge_counts}, count_rows,
              result.data());
  masked_row_count_ = static_cast<std::size_t>(result[masked_count_offset]);
  replacement_row_.assign(result.begin() + row_values_offset, result.end());
}

bool MaskedSource::is_masked(const LeafValues& values, std::size_t row) const {
  for (std::size_t column = 0; column < max_magnitudes_.size(); ++column) {
    if (std::abs(values.get_value(row, column)) > max_magnitudes_[column]) {
      return true;
    }
  }
  return values.get_weight(row) == 0;
}

std::size_t MaskedSource::fetch_bytes(std::size_t rows) const {
  return kernels::round_up(base_.fetch_bytes(rows), 64) + get_tile_stride(rows) * row_bytes();
}

std::size_t MaskedSource::fetch_leaves() const {
  return base_.fetch_bytes(1) == 0 ? 1 : base_.fetch_leaves();
}

template <class T>
Rows MaskedSource::copy_masked(const Engine& engine, const Rows& rows, T* tile) const {
  const std::size_t stride = get_tile_stride(rows.count);
  kernels(engine).copy(rows.x, rows, tile, stride);
  kernels(engine).copy(rows.y, rows, tile + rows.x.columns * stride, stride);
  T* weights = tile + replacement_row_.size() * stride;
  const LeafValues values(base_, rows);
  for (std::size_t row = 0; row < rows.count; ++row) {
    weights[row] = is_masked(values, row) ? 0 : static_cast<T>(values.get_weight(row));
  }
  for (std::size_t column = 0; column < replacement_row_.size(); ++column) {
    const auto replacement = static_cast<T>(replacement_row_[column]);
    T* column_values = tile + column * stride;
    for (std::size_t row = 0; row < rows.count; ++row) {
      column_values[row] = weights[row] == 0 ? replacement : column_values[row];
    }
  }
  return table_rows(tile, rows.count, 1, stride);
}

Rows MaskedSource::fetch(const Engine& engine, const RowSet& rows, void* buffer) const {
  kernels::Workspace workspace(buffer);
  const Rows fetched =
      base_.fetch(engine, rows, workspace.take<char>(base_.fetch_bytes(rows.count)));
  const LeafValues values(base_, fetched);
  bool needs_copy = !base_.shape().weighted;
  for (std::size_t row = 0; !needs_copy && row < fetched.count; ++row) {
    needs_copy = is_masked(values, row);
  }
  if (!needs_copy) {
    return fetched;
  }
  return is_float() ? copy_masked(engine, fetched, workspace.take<float>(0))
                    : copy_masked(engine, fetched, workspace.take<double>(0));
}

std::vector<std::uint64_t> list_nonzero_weight_rows(const Engine& engine, const Source& source) {
  constexpr std::uint64_t no_row = UINT64_MAX;
  std::vector<std::uint64_t> indices(source.shape().rows);
  for_each_leaf(
      {engine, source, as_given, Selection::all(source)}, 1,
      [](const Rows&) { return std::size_t{0}; },
      [&](const Rows& leaf, std::size_t position, void*) {
        const LeafValues values(source, leaf);
        for (std::size_t row = 0; row < leaf.count; ++row) {
          indices[position + row] = values.get_weight(row) != 0 ? position + row : no_row;
        }
      });
  std::erase(indices, no_row);
  return indices;
}

}  // namespace isograd::data
