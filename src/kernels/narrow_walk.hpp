#pragma once

#include "kernels/copy.hpp"
#include "kernels/fold.hpp"
#include "kernels/residuals.hpp"

// The gradient of a leaf with so few features that everything stays in registers, in one sweep.
namespace isograd::kernels {
namespace {

// With AVX-512's registers, twice as many features fit. They are padded to a multiple of this.
inline constexpr std::size_t padded_features = 4;
inline constexpr std::size_t most_padded_features = 16;

// `read(row, access, z)` fills a vector for each feature and the target. Rows have a weight of 1.
// Past narrow_features, the last few of the Features may be padding, with any finite values.
template <std::size_t Features, bool Framed, class T, class Term, class Read>
[[gnu::flatten, gnu::noinline]] void narrow_sweep(const Rows& rows, const double* parameters,
                                                  const Term term, double* sums, const Read read) {
  const std::size_t features = Features <= narrow_features ? Features : rows.x.columns;
  // Where a feature, or the target and the intercept, lie in the caller's arrays.
  const auto place = [&](std::size_t index) { return index < Features ? index : features; };
  T weights[Features + 1];
  Standardise<T> standardise[Features + 1];
  ISOGRAD_UNROLL (index, Features + 1) {
    const bool padding = index != Features && index >= features;
    weights[index] = padding ? 0 : static_cast<T>(parameters[place(index)]);
    standardise[index] = padding ? Standardise<T>{0, 1} : Standardise<T>::of(rows, place(index));
  }

  Sums<T, Features + 2> totals;
  for_each_vector<T>(rows.count, [&](std::size_t row, std::size_t part, auto access) {
    Vector<T> z[Features + 1];
    read(row, access, z);
    if constexpr (Framed) {
      ISOGRAD_UNROLL (index, Features + 1) {
        z[index] = access.keep(standardise[index](z[index]));
      }
    }
    Vector<T> products[lanes<T>];
    ISOGRAD_UNROLL (index, Features) {
      Vector<T>& sum = products[index % lanes<T>];
      const Vector<T> weight(weights[index]);
      sum = index < lanes<T> ? z[index] * weight : fused(z[index], weight, sum);
    }
    const Vector<T> dots = fold_halves<lanes<T>>(
        Features, [&](std::size_t index) { return products[index % Features]; });
    const Vector<T> residuals = access.keep(dots + (Vector<T>(weights[Features]) - z[Features]));
    z[Features] = access.keep(Vector<T>(T{1}));
    ISOGRAD_UNROLL (index, Features + 1) {
      Vector<T>& sum = totals[index].part[part];
      sum = Term::add(sum, Term::unweighted(residuals), term.feature(Broadcast<T>{place(index)}),
                      z[index]);
    }
    Vector<T>& squares = totals[Features + squares_sum].part[part];
    squares = fused(residuals, residuals, squares);
  });

  // What the padding writes past the features, the totals then overwrite.
  static_assert(padded_features - 1 <= sums_after_features);
  const Folded<T, Features + 2> folded(totals.lanes);
  ISOGRAD_UNROLL (index, Features + 2) {
    sums[index < Features ? index : features + index - Features] = folded.sum[index];
  }
  sums[features + weight_sum] = static_cast<double>(rows.count);
}

template <std::size_t Features, class T, class Term, class Read>
void sweep(const Rows& rows, const double* parameters, const Term& term, double* sums,
           const Read& read) {
  // Leaving the frame out only pays in the plain gradient.
  if (rows.centre == nullptr) {
    narrow_sweep<Features, !std::is_same_v<Term, Product<T>>, T>(rows, parameters, term, sums,
                                                                 read);
  } else {
    narrow_sweep<Features, true, T>(rows, parameters, term, sums, read);
  }
}

// Reads rows that lie end to end, each Stride values long.
template <std::size_t Stride, class T>
struct PackedRows {
  const T* start;
  std::size_t values;
  std::size_t lead;

  void operator()(std::size_t row, auto access, Vector<T>* columns) const {
    Vector<T> mixed[Stride];
    ISOGRAD_UNROLL (index, Stride) {
      const std::size_t first = row * Stride + index * width<T>;
      if constexpr (std::is_same_v<decltype(access), Whole<T>>) {
        mixed[index] = held(access.load(start + first));
        if (index % parts<T> == 0) {
          prefetch(start + first, lead);
        }
      } else {
        const std::size_t inside = smaller(first, values);
        mixed[index] = Head<T>(values - inside).load(start + inside);
      }
    }
    deinterleave<Stride>(mixed, columns);
  }
};

template <std::size_t Features, class T, class Term>
void walk_narrow(const Rows& rows, const double* parameters, const Term& term, double* sums,
                 Workspace& workspace) {
  const auto sweep_with = [&](const auto& read) {
    sweep<Features, T>(rows, parameters, term, sums, read);
  };
  const T* start = row_start<T>(rows.x, rows, 0);
  const std::size_t lead = rows.ahead != 0 ? 4096 : 0;
  const auto is_packed = [&](std::ptrdiff_t stride) {
    return rows.x.column_stride == 1 && rows.x.row_stride == stride;
  };
  // A table with its target last, as files have it.
  if (is_packed(Features + 1) && rows.y.row_stride == Features + 1 &&
      row_start<T>(rows.y, rows, 0) == start + Features) {
    sweep_with(PackedRows<Features + 1, T>{start, rows.count * (Features + 1), 2 * lead});
    return;
  }

  const T* targets = as_columns<T>(column_range<T>(rows.y, 0, 1), rows, workspace)[0];
  if constexpr (Features > 1) {
    if (is_packed(Features)) {
      const PackedRows<Features, T> packed{start, rows.count * Features, 2 * lead};
      sweep_with([=](std::size_t row, auto access, Vector<T>* z) {
        packed(row, access, z);
        z[Features] = access.load(targets + row);
        prefetch(targets + row, lead);
      });
      return;
    }
  }
  const Columns<T> columns = as_columns<T>(rows.x, rows, workspace);
  const std::size_t column_lead = has_columns(rows.x, rows) ? lead / (Features > 1 ? 2 : 1) : 0;
  sweep_with([=](std::size_t row, auto access, Vector<T>* z) {
    ISOGRAD_UNROLL (index, Features + 1) {
      const T* column = index < Features ? columns[index] : targets;
      z[index] = held(access.load(column + row));
      prefetch(column + row, column_lead);
    }
  });
}

// As walk_narrow, for consecutive rows that are padded to Features.
template <std::size_t Features, class T, class Term>
void walk_padded(const Rows& rows, const double* parameters, const Term& term, double* sums,
                 Workspace& workspace) {
  const std::size_t features = rows.x.columns;
  const Matrix y = column_range<T>(rows.y, 0, 1);
  const T* targets = as_columns<T>(y, rows, workspace)[0];
  const std::size_t column_lead = rows.ahead != 0 ? 8 * cache_line : 0;
  if (rows.x.column_stride != 1) {
    const Columns<T> columns = as_columns<T>(rows.x, rows, workspace);
    sweep<Features, T>(
        rows, parameters, term, sums, [=](std::size_t row, auto access, Vector<T>* z) {
          // The padding repeats the last column.
          const T* column = columns[0] + row;
          ISOGRAD_UNROLL (index, Features) {
            z[index] = held(access.load(column));
            prefetch(column, column_lead);
            column +=
                index + padded_features < Features || index + 1 < features ? columns.stride : 0;
            hold(column);
          }
          z[Features] = access.load(targets + row);
          prefetch(targets + row, column_lead);
        });
    return;
  }
  // Targets that lie among the features are collected first, so then the whole leaf must be near.
  const std::size_t rows_ahead = has_columns(y, rows) ? 8 * lanes<T> : leaf_rows;
  const std::ptrdiff_t stride = rows.x.row_stride;
  const std::size_t lead = rows.ahead != 0 ? rows_ahead * stride * sizeof(T) : 0;
  const T* start = row_start<T>(rows.x, rows, 0);
  const std::size_t count = rows.count;
  sweep<Features, T>(rows, parameters, term, sums, [=](std::size_t row, auto access, Vector<T>* z) {
    ISOGRAD_UNROLL (square, (Features + width<T> - 1) / width<T>) {
      const std::size_t first = square * width<T>;
      const Head<T> head(features - first);
      Vector<T> mixed[width<T>];
      Vector<T> columns[width<T>];
      const T* from = start + static_cast<std::ptrdiff_t>(row) * stride + first;
      ISOGRAD_UNROLL (index, width<T>) {
        const bool inside = std::is_same_v<decltype(access), Whole<T>> || row + index < count;
        mixed[index] = inside ? head.load(from) : zero<T>();
        prefetch(from, lead);
        from += stride;
        hold(from);
      }
      transpose_square(mixed, columns);
      ISOGRAD_UNROLL (index, width<T>) {
        if (first + index < Features) {
          z[first + index] = columns[index];
        }
      }
    }
    z[Features] = access.load(targets + row);
    prefetch(targets + row, column_lead);
  });
}

}  // namespace
}  // namespace isograd::kernels
