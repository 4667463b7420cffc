#pragma once

#include "kernels/column_walk.hpp"
#include "kernels/terms.hpp"

// The kernels that work in double whatever the data's type: predictions, summaries and moments.
namespace isograd::kernels {
namespace {

using Doubles = Vector<double>;

inline constexpr Basis linear_basis{1, false, nullptr};

template <class T>
void predict(const Rows& rows, const double* parameters, double* predictions, void* scratch) {
  Workspace workspace(scratch);
  const std::size_t features = rows.x.columns;
  const std::size_t stride = tile_stride<double>(rows.count);
  // A prediction is a residual against a target of zero.
  static constexpr double zeros[leaf_rows] = {};
  const Residuals<double> sums{
      zeros,  {0, 1}, parameters[features], nullptr, take_row_array<double>(rows, workspace),
      nullptr};
  Columns<double> columns{};
  if (std::is_same_v<T, double> && rows.centre == nullptr) {
    columns = as_columns<double>(rows.x, rows, workspace);
  } else {
    Rows features_alone = rows;
    features_alone.y.columns = 0;
    features_alone.weights.columns = 0;
    double* tile = workspace.take<double>(features * stride);
    fill_terms<T, copy<T>>(features_alone, linear_basis, {tile, nullptr, stride}, workspace);
    columns = {tile, static_cast<std::ptrdiff_t>(stride)};
  }
  Lookahead lookahead = Lookahead::start<T>(rows);
  column_residuals<strip_vectors>(ColumnLeaf<double, AsGiven>{columns, features, rows.count, {}},
                                  parameters, sums, lookahead);
  for (std::size_t row = 0; row < rows.count; ++row) {
    predictions[row] = sums.plain[row] + 0.0;
  }
}

// Summarises one column, and adds its squares to the rows' norms.
[[gnu::flatten]] inline void summarise_column(std::size_t count, const double* column,
                                              const double* weights, double* norms, double* summary,
                                              Lookahead& shared_lookahead) {
  Lookahead lookahead = shared_lookahead;
  const Doubles infinity(__builtin_inf());
  Doubles low = infinity;
  Doubles high = -infinity;
  Sums<double, 2> sums;
  for_each_vector<double>(count, [&](std::size_t row, std::size_t part, auto access) {
    const Doubles z = access.load(column + row);
    const Doubles weight = access.load(weights + row);
    const auto counts = weight != zero<double>();
    low = xsimd::select(counts & (z < low), z, low);
    high = xsimd::select(counts & (z > high), z, high);
    sums[0].part[part] = fused(weight, z, sums[0].part[part]);
    sums[1].part[part] = fused(weight * z, z, sums[1].part[part]);
    fused(z, z, Doubles::load_aligned(norms + row)).store_aligned(norms + row);
    if (part == 0) {
      lookahead.advance<1>();
    }
  });
  shared_lookahead = lookahead;
  summary[column_low] = low.data[0];
  summary[column_high] = high.data[0];
  for (std::size_t lane = 1; lane < width<double>; ++lane) {
    summary[column_low] =
        low.data[lane] < summary[column_low] ? low.data[lane] : summary[column_low];
    summary[column_high] =
        high.data[lane] > summary[column_high] ? high.data[lane] : summary[column_high];
  }
  const Folded<double, 2> folded(sums.lanes);
  summary[column_sum] = folded.sum[0];
  summary[column_squares] = folded.sum[1];
}

template <class T>
void summary(const Rows& rows, double* result, void* scratch) {
  Workspace workspace(scratch);
  const std::size_t count = rows.count;
  const std::size_t features = rows.x.columns;
  const std::size_t columns = features + rows.y.columns;
  double* z = workspace.take<double>(leaf_rows);
  double* ones = workspace.take<double>(leaf_rows);
  double* norms = workspace.take<double>(leaf_rows);
  double* unused_norms = workspace.take<double>(leaf_rows);
  double* weights = rows.weights.columns != 0 ? workspace.take<double>(leaf_rows) : ones;
  for (std::size_t row = 0; row < round_up(count, lanes<double>); ++row) {
    ones[row] = 1;
    norms[row] = 0;
    unused_norms[row] = 0;
  }
  for_each_column<T, copy<T>>(rows.weights, rows, workspace, [&](std::size_t, const T* values) {
    standardise_column(rows, columns, values, {weights, nullptr, 0});
  });

  Lookahead lookahead = Lookahead::start<T>(rows);
  std::size_t column = 0;
  const auto summarise = [&](std::size_t, const T* values) {
    standardise_column(rows, column, values, {z, nullptr, 0});
    summarise_column(count, z, weights, column < features ? norms : unused_norms,
                     result + column * summary_per_column, lookahead);
    ++column;
  };
  for_each_column<T, copy<T>>(rows.x, rows, workspace, summarise);
  for_each_column<T, copy<T>>(rows.y, rows, workspace, summarise);

  for (std::size_t row = 0; row < count; ++row) {
    z[row] = weights[row] * norms[row];
  }
  double* last = result + columns * summary_per_column;
  summarise_column(count, z, weights, unused_norms, last, lookahead);
  const double largest = last[column_high];
  summarise_column(count, weights, ones, unused_norms, last, lookahead);
  last[largest_row_norm] = largest;
}

// The block of the triangle that fills the registers.
inline constexpr std::size_t block_terms = one_part ? 4 : 2;
inline constexpr std::size_t block_features = one_part ? 4 : 3;

// The triangle's sums for Terms rows from `first` on, and a block of columns from `left` on.
template <std::size_t Terms>
void moment_block(const MomentColumns& u, const ColumnLeaf<double, AsGiven>& leaf,
                  std::size_t first, std::size_t left, double* sums, Lookahead& lookahead) {
  Product<double> factors[Terms];
  ISOGRAD_UNROLL (index, Terms) {
    factors[index] = {u.weighted.from(smaller(first + index, u.count - 1)).high};
  }
  const auto folded = column_sums<Terms, block_features>(leaf, left, factors, lookahead);
  ISOGRAD_UNROLL (index, Terms * block_features) {
    const std::size_t i = first + index / block_features;
    const std::size_t j = left + index % block_features;
    if (i < u.count && j <= i) {
      sums[i * (i + 1) / 2 + j] = folded.sum[index];
    }
  }
}

template <class T>
void moments(const Rows& rows, double* sums, void* scratch) {
  const MomentColumns u = moment_columns<T, copy<T>>(rows, linear_basis, false, Workspace(scratch));
  const ColumnLeaf<double, AsGiven> leaf{
      {u.plain.high, static_cast<std::ptrdiff_t>(u.plain.stride)}, u.count, rows.count, {}};
  Lookahead lookahead = Lookahead::start<T>(rows);
  lookahead.spread_over(u.count * (u.count + block_terms) / (2 * block_terms * block_features) *
                        rows.count / lanes<double>);
  // A panel of the triangle's rows stays in the first-level cache while the columns pass by.
  constexpr std::size_t panel = 12;
  for (std::size_t top = 0; top < u.count; top += panel) {
    const std::size_t bottom = smaller(top + panel, u.count);
    for (std::size_t left = 0; left < bottom; left += block_features) {
      for (std::size_t first = top; first < bottom; first += block_terms) {
        if (first + block_terms <= left) {
          continue;
        }
        // The triangle's last rows may need only half a block.
        if (u.count - first <= block_terms / 2) {
          moment_block<block_terms / 2>(u, leaf, first, left, sums, lookahead);
        } else {
          moment_block<block_terms>(u, leaf, first, left, sums, lookahead);
        }
      }
    }
  }
}

// A sum whose rounding errors are gathered in `errors`.
struct CompensatedSum {
  Doubles value = zero<double>();
  Doubles errors = zero<double>();

  void operator+=(const CompensatedSum& other) {
    const Doubles sum = value + other.value;
    const Doubles from_other = sum - value;
    errors += ((value - (sum - from_other)) + (other.value - from_other)) + other.errors;
    value = sum;
  }

  template <std::size_t Distance = width<double> / 2>
  DoubleDouble folded() {
    if constexpr (Distance == 0) {
      return exact_sum(value.data[0], errors.data[0]);
    } else {
      *this +=
          {shuffle<Partner<Distance>>(value, value), shuffle<Partner<Distance>>(errors, errors)};
      return folded<Distance / 2>();
    }
  }
};

[[gnu::flatten]] inline DoubleDouble exact_dot(std::size_t count, Tile a, Tile b,
                                               Lookahead& lookahead) {
  CompensatedSum sums[parts<double>];
  for_each_vector<double>(round_up(count, lanes<double>),
                          [&](std::size_t row, std::size_t part, auto) {
                            const Consecutive<double> read{row};
                            const Doubles product = read(a.high) * read(b.high);
                            Doubles error = fused(read(a.high), read(b.high), -product);
                            error = fused(read(a.high), read(b.low), error);
                            error = fused(read(a.low), read(b.high), error);
                            sums[part] += {product, error};
                            lookahead.advance<1>();
                          });
  return fold_halves<parts<double>>(parts<double>, [&](auto part) { return sums[part]; }).folded();
}

template <class T>
void exact_moments(const Rows& rows, const Basis& basis, double* sums, void* scratch) {
  const MomentColumns u = moment_columns<T, copy<T>>(rows, basis, true, Workspace(scratch));
  Lookahead lookahead = Lookahead::start<T>(rows);
  lookahead.spread_over(u.count * (u.count + 1) / 2 * rows.count / width<double>);
  for (std::size_t i = 0; i < u.count; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const DoubleDouble sum =
          exact_dot(rows.count, u.weighted.from(i), u.plain.from(j), lookahead);
      *sums++ = sum.high;
      *sums++ = sum.low;
    }
  }
}

}  // namespace
}  // namespace isograd::kernels
