#include "regression/curve/slope_source.hpp"

#include <algorithm>

#include "kernels/lookahead.hpp"
#include "kernels/workspace.hpp"
#include "runtime/scratch.hpp"

namespace isograd::regression::curve {
namespace {

using contract::leaf_rows;

const double* first_column(const kernels::Matrix& matrix, const kernels::Rows& leaf) {
  return static_cast<const double*>(matrix.data) + leaf.first;
}

}  // namespace

RowBlock block_of(const kernels::Rows& leaf) {
  return {leaf.count, leaf.x.columns, first_column(leaf.x, leaf),
          static_cast<std::size_t>(leaf.x.column_stride)};
}

SlopeSource::SlopeSource(const data::Source& base, const Curve& curve, Units units,
                         std::span<const double> point, std::span<const Stencil> stencils)
    : DerivedSource(base, {base.shape().rows, stencils.size(), 1, base.shape().weighted}, false),
      doubles_(base, 1, nullptr),
      curve_(curve),
      units_(units),
      point_(point),
      stencils_(stencils),
      analytic_(std::ranges::any_of(stencils, &Stencil::analytic)) {}

std::size_t SlopeSource::fetch_bytes(std::size_t rows) const {
  return kernels::tile_stride<double>(rows) * row_bytes();
}

std::size_t SlopeSource::fetch_leaves() const {
  return std::max<std::size_t>(1, doubles_.fetch_leaves() / (1 + stencils_.size() / 4));
}

kernels::Rows SlopeSource::fetch(const Engine& engine, const data::RowSet& rows,
                                 void* buffer) const {
  const runtime::Scratch base_buffer(doubles_.fetch_bytes(rows.count));
  const kernels::Rows fetched = doubles_.fetch(engine, rows, base_buffer.as<void>());
  const std::size_t stride = kernels::tile_stride<double>(rows.count);
  // The model sees the same blocks whatever the source, in case its rounding depends on them.
  for (std::size_t first = 0; first < rows.count; first += leaf_rows) {
    fill_leaf(kernels::row_range(fetched, first, std::min(leaf_rows, rows.count - first)),
              static_cast<double*>(buffer) + first, stride);
  }
  return table_rows(buffer, rows.count, 1, stride);
}

void SlopeSource::fill_leaf(const kernels::Rows& leaf, double* tile, std::size_t stride) const {
  const RowBlock block = block_of(leaf);
  const std::size_t rows = block.rows;
  const std::size_t size = point_.size();
  const double scale = units_.target;
  const runtime::Scratch scratch((leaf_rows + size + (analytic_ ? size * rows : 0)) *
                                 sizeof(double));
  auto* moved_values = scratch.as<double>();
  const std::span<double> moved(moved_values + leaf_rows, size);
  double* jacobian = moved.data() + size;
  // The predictions wait where their residuals will go.
  double* values = tile + stencils_.size() * stride;

  curve_.predict(block, point_, {values, rows});
  if (analytic_) {
    curve_.jacobian(block, point_, {jacobian, size * rows});
  }
  std::ranges::copy(point_, moved.begin());
  double* column = tile;
  for (const Stencil& stencil : stencils_) {
    std::fill_n(column, rows, 0.0);
    for (std::size_t row = 0; stencil.analytic && row < rows; ++row) {
      column[row] = jacobian[stencil.parameter * rows + row] * stencil.unit * scale;
    }
    for (std::size_t node = 0; node < stencil.count; ++node) {
      moved[stencil.parameter] = stencil.nodes[node];
      curve_.predict(block, moved, {moved_values, rows});
      const double weight = stencil.weights[node] * scale;
      for (std::size_t row = 0; row < rows; ++row) {
        column[row] += weight * (moved_values[row] - values[row]);
      }
    }
    moved[stencil.parameter] = point_[stencil.parameter];
    column += stride;
  }

  const double* targets = first_column(leaf.y, leaf);
  for (std::size_t row = 0; row < rows; ++row) {
    values[row] = (targets[row] - values[row]) * scale;
  }
  for (std::size_t row = 0; shape().weighted && row < rows; ++row) {
    const double weight = first_column(leaf.weights, leaf)[row];
    values[stride + row] = weight * units_.weight;
    // A row of no weight may lie outside the model's domain.
    for (std::size_t index = 0; weight == 0 && index <= stencils_.size(); ++index) {
      tile[index * stride + row] = 0;
    }
  }
}

}  // namespace isograd::regression::curve
