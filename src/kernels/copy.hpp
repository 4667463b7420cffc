#pragma once

#include "kernels/lookahead.hpp"
#include "kernels/simd.hpp"
#include "kernels/workspace.hpp"

// Laying rows of any layout out as columns. Nothing here rounds.
namespace isograd::kernels {
namespace {

template <std::size_t Offset>
struct EveryOther {
  constexpr std::size_t operator()(std::size_t lane) const { return 2 * lane + Offset; }
};

// Takes from b, vector number Source of the interleaved ones, the lanes that belong to Column.
template <std::size_t Stride, std::size_t Column, std::size_t Source, std::size_t Width>
struct OwnLanes {
  constexpr std::size_t operator()(std::size_t lane) const {
    return (Source * Width + lane) % Stride == Column ? Width + lane : lane;
  }
};

template <std::size_t Stride, std::size_t Column, std::size_t Width>
struct InRowOrder {
  constexpr std::size_t operator()(std::size_t lane) const {
    return (lane * Stride + Column) % Width;
  }
};

// Exchanges the two off-diagonal blocks of side Distance in each square of twice that side.
template <std::size_t Distance, std::size_t Width, bool Upper>
struct Exchange {
  constexpr std::size_t operator()(std::size_t lane) const {
    const std::size_t from = Upper ? lane & ~Distance : lane | Distance;
    return (lane & Distance) == 0 ? from : Width + from;
  }
};

// Transposes a square of vectors, mostly with shuffles that stay within 16 bytes and so are cheap.
// Under the name `transpose`, argument-dependent lookup would pick that of a recent xsimd instead.
template <std::size_t Distance = 1, class T>
[[gnu::always_inline]] inline void transpose_square(const Vector<T>* rows, Vector<T>* columns) {
  Vector<T> next[width<T>];
  ISOGRAD_UNROLL (index, width<T>) {
    const Vector<T> upper = rows[index & ~Distance];
    const Vector<T> lower = rows[index | Distance];
    next[index] = (index & Distance) == 0
                      ? shuffle<Exchange<Distance, width<T>, true>>(upper, lower)
                      : shuffle<Exchange<Distance, width<T>, false>>(upper, lower);
    columns[index] = next[index];
  }
  if constexpr (2 * Distance < width<T>) {
    transpose_square<2 * Distance>(next, columns);
  }
}

// Turns Stride vectors that hold rows of Stride values into a vector for each column.
template <std::size_t Stride, std::size_t Step = 1, class T>
[[gnu::always_inline]] inline void deinterleave(const Vector<T>* rows, Vector<T>* columns) {
  if constexpr (Stride % width<T> == 0 && Step == 1) {
    constexpr std::size_t squares = Stride / width<T>;
    ISOGRAD_UNROLL (square, squares) {
      Vector<T> pieces[width<T>];
      ISOGRAD_UNROLL (row, width<T>) {
        pieces[row] = rows[row * squares + square];
      }
      transpose_square(pieces, columns + square * width<T>);
    }
  } else if constexpr (Stride % 2 == 0) {
    Vector<T> even[Stride / 2];
    Vector<T> odd[Stride / 2];
    ISOGRAD_UNROLL (pair, Stride / 2) {
      even[pair] = shuffle<EveryOther<0>>(rows[2 * pair], rows[2 * pair + 1]);
      odd[pair] = shuffle<EveryOther<1>>(rows[2 * pair], rows[2 * pair + 1]);
    }
    deinterleave<Stride / 2, 2 * Step>(even, columns);
    deinterleave<Stride / 2, 2 * Step>(odd, columns + Step);
  } else {
    // An odd stride puts each of a column's values in a different lane, so blends collect them.
    unrolled<Stride>([&](auto column) {
      Vector<T> mixed = rows[0];
      unrolled<Stride - 1>([&](auto source) {
        using Pick = OwnLanes<Stride, decltype(column)::value, source + 1, width<T>>;
        mixed = shuffle<Pick>(mixed, rows[source + 1]);
      });
      columns[column * Step] = shuffle<InRowOrder<Stride, column, width<T>>>(mixed, mixed);
    });
  }
}

template <class T>
void copy_singly(const Matrix matrix, const Rows rows, T* tile, std::size_t stride) {
  for (std::size_t column = 0; column < matrix.columns; ++column) {
    const Matrix source = column_range<T>(matrix, column, 1);
    for (std::size_t row = 0; row < rows.count; ++row) {
      if (rows.index != nullptr && row + scattered_lead < rows.count) {
        prefetch(row_start<T>(source, rows, row + scattered_lead));
      }
      tile[column * stride + row] = *row_start<T>(source, rows, row);
    }
  }
}

template <class T>
[[gnu::flatten]] void copy_columns(const Matrix matrix, const Rows rows, T* tile,
                                   std::size_t stride) {
  for (std::size_t column = 0; column < matrix.columns; ++column) {
    const T* from = row_start<T>(column_range<T>(matrix, column, 1), rows, 0);
    for_each_vector<T>(rows.count, [&](std::size_t row, auto, auto access) {
      access.store(tile + column * stride + row, access.load(from + row));
    });
  }
}

// Short rows that lie Stride apart.
template <class T, std::size_t Stride>
[[gnu::flatten]] void copy_short_rows(const Matrix& matrix, const Rows& rows, T* tile,
                                      std::size_t stride) {
  const T* from = row_start<T>(matrix, rows, 0);
  const std::size_t count = matrix.columns;
  const std::size_t values = (rows.count - 1) * Stride + count;
  for_each_vector<T>(rows.count, [&](std::size_t row, auto, auto access) {
    Vector<T> mixed[Stride];
    Vector<T> columns[Stride];
    const bool inside = (row + width<T>)*Stride <= values;
    unrolled<Stride>([&](auto index) {
      const std::size_t start = row * Stride + index * width<T>;
      if (inside) {
        mixed[index] = Whole<T>{}.load(from + start);
      } else {
        mixed[index] = start < values ? Head<T>(values - start).load(from + start) : zero<T>();
      }
    });
    deinterleave<Stride>(mixed, columns);
    unrolled<Stride>([&](auto column) {
      if (column < count) {
        access.store(tile + column * stride + row, columns[column]);
      }
    });
  });
}

// Rows anywhere, each with its values side by side.
template <class T>
[[gnu::flatten]] void copy_transposing(const Matrix matrix, const Rows rows, T* tile,
                                       std::size_t stride) {
  const std::size_t count = matrix.columns;
  const auto copy_rows = [&](std::size_t row, auto row_access) {
    const T* from[width<T>];
    ISOGRAD_UNROLL (index, width<T>) {
      from[index] = row_start<T>(matrix, rows, smaller(row + index, rows.count - 1));
    }
    const auto square = [&](std::size_t first, std::size_t wanted, auto access) {
      Vector<T> mixed[width<T>];
      Vector<T> columns[width<T>];
      unrolled<width<T>>([&](auto index) { mixed[index] = access.load(from[index] + first); });
      transpose_square(mixed, columns);
      unrolled<width<T>>([&](auto column) {
        if (column < wanted) {
          row_access.store(tile + (first + column) * stride + row, columns[column]);
        }
      });
    };
    std::size_t first = 0;
    for (; first + width<T> <= count; first += width<T>) {
      square(first, width<T>, Whole<T>{});
    }
    if (first < count) {
      square(first, count - first, Head<T>(count - first));
    }
  };
  std::size_t row = 0;
  for (; row + width<T> <= rows.count; row += width<T>) {
    copy_rows(row, Whole<T>{});
  }
  if (row < rows.count) {
    copy_rows(row, Head<T>(rows.count - row));
  }
}

template <class T>
[[gnu::noinline]] void copy(const Matrix& matrix, const Rows& rows, void* destination,
                            std::size_t stride) {
  T* tile = static_cast<T*>(destination);
  const auto row_stride = static_cast<std::size_t>(matrix.row_stride);
  const bool side_by_side = matrix.column_stride == 1 || matrix.columns == 1;
  if (matrix.columns == 0 || has_columns(matrix, rows)) {
    copy_columns(matrix, rows, tile, stride);
  } else if (side_by_side && rows.index == nullptr && matrix.columns <= row_stride &&
             row_stride <= narrow_features) {
    with_constant<narrow_features>(row_stride, [&](auto constant) {
      copy_short_rows<T, constant>(matrix, rows, tile, stride);
    });
  } else if (side_by_side && matrix.columns > 2) {
    copy_transposing(matrix, rows, tile, stride);
  } else {
    copy_singly(matrix, rows, tile, stride);
  }
}

// Scattered rows that are not long rows, with their first target, as columns. Short rows are taken
// whole, one after another, with the prefetches evenly between them: translating their addresses is
// what takes the time.
template <class T>
[[gnu::flatten, gnu::noinline]] Rows gather(const Rows rows, Workspace& workspace) {
  const std::size_t features = rows.x.columns;
  const std::size_t stride = tile_stride<T>(rows.count);
  T* x = workspace.take<T>((features + 2) * stride);
  T* y = x + features * stride;
  T* weights = y + stride;
  const bool by_row = rows.x.column_stride == 1 || features == 1;
  const std::size_t prefetch_end = rows.ahead != 0 ? rows.count + rows.ahead : 0;
  for (std::size_t row = 0; by_row && row < rows.count; ++row) {
    if (row + scattered_lead < prefetch_end) {
      const T* later = row_start<T>(rows.x, rows, row + scattered_lead);
      prefetch(later);
      if (features > 1) {
        prefetch(later, features * sizeof(T) - 1);
      }
      prefetch(row_start<T>(rows.y, rows, row + scattered_lead));
    }
    const T* from = row_start<T>(rows.x, rows, row);
    for (std::size_t feature = 0; feature < smaller(features, narrow_features); ++feature) {
      x[feature * stride + row] = from[feature];
    }
    y[row] = *row_start<T>(rows.y, rows, row);
  }
  if (!by_row) {
    copy_singly(rows.x, rows, x, stride);
    copy_singly(column_range<T>(rows.y, 0, 1), rows, y, stride);
  }
  copy_singly(rows.weights, rows, weights, stride);
  const auto columns = [&](const T* data, std::size_t count) {
    return Matrix{data, 1, static_cast<std::ptrdiff_t>(stride), count};
  };
  // The other targets are not copied, but they keep their place in the frame.
  return {columns(x, features),
          columns(y, rows.y.columns),
          columns(weights, rows.weights.columns),
          nullptr,
          0,
          rows.count,
          0,
          rows.centre,
          rows.scale};
}

// Columns whose values are side by side.
template <class T>
struct Columns {
  const T* data;
  std::ptrdiff_t stride;

  const T* operator[](std::size_t column) const {
    return data + static_cast<std::ptrdiff_t>(column) * stride;
  }
};

// The matrix's own columns if it has them, and otherwise a copy.
template <class T>
Columns<T> as_columns(const Matrix& matrix, const Rows& rows, Workspace& workspace) {
  if (has_columns(matrix, rows)) {
    return {row_start<T>(matrix, rows, 0), matrix.column_stride};
  }
  const std::size_t stride = tile_stride<T>(rows.count);
  T* tile = workspace.take<T>(matrix.columns * stride);
  copy<T>(matrix, rows, tile, stride);
  return {tile, static_cast<std::ptrdiff_t>(stride)};
}

}  // namespace
}  // namespace isograd::kernels
