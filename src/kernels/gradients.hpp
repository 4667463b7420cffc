#pragma once

#include "kernels/panel.hpp"
#include "kernels/residuals.hpp"

// The gradients at many points, as two matrix products with a point in each lane of a vector.
namespace isograd::kernels {
namespace {

// The leaf's rows in place or, if they are scattered or must be standardised, in a copy. A wide
// leaf that several groups of points will read is copied too: its own strides may crowd a few cache
// sets.
template <class T>
[[gnu::flatten]] Lines<T> rows_of_features(const Rows& rows, std::size_t groups,
                                           Workspace& workspace) {
  const std::size_t features = rows.x.columns;
  const bool reread = features >= 256 && groups >= (has_columns(rows.x, rows) ? 2 : 8);
  if (rows.centre == nullptr && rows.index == nullptr && !reread) {
    return {row_start<T>(rows.x, rows, 0), rows.x.row_stride, rows.x.column_stride, rows.count,
            features};
  }
  const std::size_t stride = tile_stride<T>(rows.count);
  T* tile = workspace.take<T>(features * stride);
  copy<T>(rows.x, rows, tile, stride);
  for (std::size_t feature = 0; rows.centre != nullptr && feature < features; ++feature) {
    const auto standardise = Standardise<T>::of(rows, feature);
    T* column = tile + feature * stride;
    for_each_vector<T>(rows.count, [&](std::size_t row, std::size_t, auto access) {
      standardise(access.load(column + row)).store_aligned(column + row);
    });
  }
  return {tile, 1, static_cast<std::ptrdiff_t>(stride), rows.count, features};
}

// to[j·to_stride + i] = from[i·from_stride + j], for i below `rows` and j below `columns`.
template <class T>
void transpose_into(T* to, std::size_t to_stride, const T* from, std::ptrdiff_t from_stride,
                    std::size_t rows, std::size_t columns) {
  Rows all{};
  all.count = rows;
  copy<T>(Matrix{from, from_stride, 1, columns}, all, to, to_stride);
}

// Up to `size` points on one leaf. Each array has a row of `size` values for every feature, or for
// every row of the leaf.
template <class T, std::size_t Vectors>
class PointGroup {
 public:
  static constexpr std::size_t size = Vectors * width<T>;
  static_assert(size * sizeof(T) <= most_panel_row_bytes);

  PointGroup(const Rows& rows, std::size_t count, Workspace workspace)
      : rows_(rows),
        features_(rows.x.columns),
        count_(count),
        values_((features_ + sums_after_features) * size),
        wide_(workspace.take<double>(values_)),
        panel_(single ? workspace.take<T>(values_) : reinterpret_cast<T*>(wide_)),
        residuals_(workspace.take<T>(rows.count * size)),
        workspace_(workspace) {}

  void set_points(const double* parameters) {
    const std::size_t length = features_ + 1;
    if (count_ < size) {
      __builtin_memset(wide_, 0, values_ * sizeof(double));
    }
    transpose_into(wide_, size, parameters, length, count_, length);
    for (std::size_t index = 0; single && index < length * size; ++index) {
      panel_[index] = static_cast<T>(wide_[index]);
    }
  }

  // Starts each residual at intercept − t, with target `first` for all, or one each from there on.
  [[gnu::flatten]] void set_targets(std::size_t first, bool own) {
    const std::size_t count = own ? count_ : 1;
    const Columns<T> targets =
        as_columns<T>(column_range<T>(rows_.y, first, count), rows_, workspace_);
    T centre[size];
    T scale[size];
    for (std::size_t point = 0; point < size; ++point) {
      const auto frame = Standardise<T>::of(rows_, features_ + first + smaller(point, count - 1));
      centre[point] = frame.centre;
      scale[point] = frame.scale;
    }
    T* const residuals = residuals_;
    const std::size_t rows = rows_.count;
    if (own) {
      __builtin_memset(residuals, 0, rows * size * sizeof(T));
      transpose_into(residuals, size, targets.data, targets.stride, count, rows);
    }
    for (std::size_t point = 0; point < size; point += width<T>) {
      const Consecutive<T> read{point};
      const Standardise<Vector<T>> standardise{read(centre), read(scale)};
      const Vector<T> intercepts = read(panel_ + features_ * size);
      for (std::size_t row = 0; row < rows; ++row) {
        const Vector<T> raw = own ? read(residuals + row * size) : Vector<T>(targets[0][row]);
        (intercepts - standardise(raw)).store_aligned(residuals + row * size + point);
      }
    }
  }

  void find_sums(const Lines<T>& lines, const T* weights, Lookahead& lookahead, double* sums) {
    multiply<Vectors>(lines, panel_, residuals_, true, lookahead);
    weigh_residuals(weights);
    multiply<Vectors>(lines.transposed(), residuals_, panel_, false, lookahead);
    for (std::size_t index = 0; single && index < values_; ++index) {
      wide_[index] = panel_[index];
    }
    const std::size_t length = features_ + sums_after_features;
    transpose_into(sums, length, wide_, size, length, count_);
  }

 private:
  static constexpr bool single = std::is_same_v<T, float>;

  // Multiplies the residuals by their weights, and finds the sums that follow the features'.
  [[gnu::flatten]] void weigh_residuals(const T* weights) {
    T* const residuals = residuals_;
    const std::size_t rows = rows_.count;
    const auto lane_sums = [&](std::size_t lane) {
      Block<T, sums_after_features * Vectors> sums;
      for (std::size_t row = lane; row < rows; row += lanes<T>) {
        const Vector<T> weight(weights != nullptr ? weights[row] : T{1});
        ISOGRAD_UNROLL (index, Vectors) {
          T* place = residuals + row * size + index * width<T>;
          const Vector<T> plain = Vector<T>::load_aligned(place);
          const Vector<T> weighted = weight * plain;
          if (weights != nullptr) {
            weighted.store_aligned(place);
          }
          Vector<T>& squares = sums.at[squares_sum * Vectors + index];
          squares = fused(weighted, plain, squares);
          sums.at[intercept_sum * Vectors + index] += weighted;
          sums.at[weight_sum * Vectors + index] += weight;
        }
      }
      return sums;
    };
    const auto totals = fold_blocks<T, sums_after_features * Vectors>(rows, lane_sums);
    ISOGRAD_UNROLL (index, sums_after_features * Vectors) {
      totals.at[index].store_aligned(panel_ + features_ * size + index * width<T>);
    }
  }

  const Rows& rows_;
  std::size_t features_;
  std::size_t count_;
  std::size_t values_;
  // The parameters and later the sums, in double and in T.
  double* wide_;
  T* panel_;
  T* residuals_;
  Workspace workspace_;
};

template <class T>
void gradients(const Rows& rows, const double* parameters, std::size_t points, bool own_targets,
               double* sums, void* scratch) {
  Workspace workspace(scratch);
  const std::size_t features = rows.x.columns;
  constexpr std::size_t most = 2 * width<T>;
  const std::size_t groups = round_up(points, most) / most;
  const Lines<T> lines = rows_of_features<T>(rows, groups, workspace);
  const T* weights = row_weights<T>(rows, false, workspace);
  Lookahead lookahead = Lookahead::start<T>(rows);

  for (std::size_t first = 0; first < points; first += most) {
    const std::size_t count = smaller(most, points - first);
    const auto run = [&](auto vectors) {
      if (first == 0) {
        lookahead.spread_over(groups * (multiply_steps<vectors>(lines) +
                                        multiply_steps<vectors>(lines.transposed())));
      }
      PointGroup<T, vectors> group(rows, count, workspace);
      group.set_points(parameters + first * (features + 1));
      group.set_targets(own_targets ? first : 0, own_targets);
      group.find_sums(lines, weights, lookahead, sums + first * (features + sums_after_features));
    };
    // Only the widest vectors hold so many points that one of them is often enough.
    if (count <= width<T>) {
      run(Constant<(one_part ? 1 : 2)>{});
    } else {
      run(Constant<2>{});
    }
  }
}

}  // namespace
}  // namespace isograd::kernels
