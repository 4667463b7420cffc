#pragma once

#include "kernels/double_double.hpp"
#include "kernels/lookahead.hpp"
#include "kernels/workspace.hpp"

// Standardised columns and polynomial terms in double. No row's value depends on another's, so
// these are plain loops that the reference shares and that the compiler vectorises for the others.
namespace isograd::kernels {
namespace {

using Copy = void (*)(const Matrix&, const Rows&, void*, std::size_t);

// Columns `stride` apart. `low` is null where double is enough.
struct Tile {
  double* high;
  double* low;
  std::size_t stride;

  Tile from(std::size_t column) const {
    return {high + column * stride, low != nullptr ? low + column * stride : nullptr, stride};
  }
};

// Calls body(column, values) for each column of the matrix.
template <class T, Copy copy_rows, class Body>
void for_each_column(const Matrix& matrix, const Rows& rows, Workspace workspace,
                     const Body& body) {
  const std::size_t stride = tile_stride<T>(rows.count);
  T* slab = workspace.take<T>(slab_columns * stride);
  for (std::size_t first = 0; first < matrix.columns; first += slab_columns) {
    const Matrix part =
        column_range<T>(matrix, first, smaller(slab_columns, matrix.columns - first));
    const bool in_place = has_columns(part, rows);
    if (!in_place) {
      copy_rows(part, rows, slab, stride);
    }
    for (std::size_t column = 0; column < part.columns; ++column) {
      body(first + column, in_place ? row_start<T>(column_range<T>(part, column, 1), rows, 0)
                                    : slab + column * stride);
    }
  }
}

// (value − centre)·scale for column number `column` of the rows.
template <class T>
void standardise_column(const Rows& rows, std::size_t column, const T* __restrict values,
                        Tile tile) {
  const double centre = rows.centre != nullptr ? rows.centre[column] : 0;
  const double scale = rows.centre != nullptr ? rows.scale[column] : 1;
  const std::size_t count = rows.count;
  double* __restrict high = tile.high;
  double* __restrict low = tile.low;
  if (low == nullptr) {
    for (std::size_t row = 0; row < count; ++row) {
      high[row] = (values[row] - centre) * scale;
    }
    return;
  }
  for (std::size_t row = 0; row < count; ++row) {
    const DoubleDouble z = exact_sum(values[row], -centre) * DoubleDouble{scale, 0};
    high[row] = z.high;
    low[row] = z.low;
  }
}

// next = growth·z·last − memory·before, which gives powers and Chebyshev polynomials alike.
inline void next_term(std::size_t count, Tile z, Tile last, Tile before, double growth,
                      double memory, double* __restrict high, double* __restrict low) {
  for (std::size_t row = 0; row < count; ++row) {
    const DoubleDouble next = DoubleDouble{growth * z.high[row], growth * z.low[row]} *
                                  DoubleDouble{last.high[row], last.low[row]} -
                              DoubleDouble{memory * before.high[row], memory * before.low[row]};
    high[row] = next.high;
    low[row] = next.low;
  }
}

template <class T>
void polynomial_terms(const Rows& rows, const Basis& basis, std::size_t feature, const T* values,
                      Tile tile, Workspace workspace) {
  const std::size_t count = rows.count;
  const auto column = [&] {
    return Tile{workspace.take<double>(count), workspace.take<double>(count), 0};
  };
  const Tile z = column();
  const Tile recent[3] = {column(), column(), column()};
  standardise_column(rows, feature, values, z);

  const bool through_origin = basis.origin_scale != nullptr;
  const double origin_scale = through_origin ? basis.origin_scale[feature] : 0;
  for (std::size_t row = 0; row < count; ++row) {
    recent[0].high[row] = through_origin ? values[row] * origin_scale : 1;
    recent[0].low[row] = 0;
  }
  const std::size_t skipped = through_origin ? 0 : 1;
  for (std::size_t order = 0; order < basis.degree + skipped; ++order) {
    const Tile term = recent[order % 3];
    if (order > 0) {
      const bool recurs = basis.chebyshev && order > 1;
      const Tile last = recent[(order - 1) % 3];
      next_term(count, z, last, recurs ? recent[(order - 2) % 3] : last, recurs ? 2 : 1,
                recurs ? 1 : 0, term.high, term.low);
    }
    if (order >= skipped) {
      const Tile into = tile.from(order - skipped);
      __builtin_memcpy(into.high, term.high, count * sizeof(double));
      if (into.low != nullptr) {
        __builtin_memcpy(into.low, term.low, count * sizeof(double));
      }
    }
  }
}

// Fills the tile with the basis's terms, the targets and the weight.
template <class T, Copy copy_rows>
void fill_terms(const Rows& rows, const Basis& basis, Tile tile, Workspace workspace) {
  const std::size_t features = rows.x.columns;
  const Workspace for_terms(workspace.take<double>(8 * contract::leaf_rows));
  for_each_column<T, copy_rows>(rows.x, rows, workspace, [&](std::size_t feature, const T* values) {
    if (basis.degree == 1) {
      standardise_column(rows, feature, values, tile.from(feature));
    } else {
      polynomial_terms(rows, basis, feature, values, tile.from(feature * basis.degree), for_terms);
    }
  });
  std::size_t done = 0;
  const auto append = [&](std::size_t, const T* values) {
    standardise_column(rows, features + done, values, tile.from(features * basis.degree + done));
    ++done;
  };
  for_each_column<T, copy_rows>(rows.y, rows, workspace, append);
  for_each_column<T, copy_rows>(rows.weights, rows, workspace, append);
}

template <class T, Copy copy_rows>
void terms(const Rows& rows, const Basis& basis, double* tile, std::size_t stride, void* scratch) {
  fill_terms<T, copy_rows>(rows, basis, {tile, nullptr, stride}, Workspace(scratch));
}

// The columns u = (1, terms, targets) whose products are the moments, and the same times the
// weight.
struct MomentColumns {
  std::size_t count;
  Tile plain;
  Tile weighted;
};

// The columns are zero from the last row to the end of its lanes.
template <class T, Copy copy_rows>
MomentColumns moment_columns(const Rows& rows, const Basis& basis, bool exact,
                             Workspace workspace) {
  const std::size_t count = 1 + rows.x.columns * basis.degree + rows.y.columns;
  const std::size_t stride = tile_stride<double>(rows.count);
  const std::size_t padded = round_up(rows.count, contract::lanes<double>);
  const auto take_tile = [&] {
    double* high = workspace.take<double>((count + 1) * stride);
    return Tile{high, exact ? workspace.take<double>((count + 1) * stride) : nullptr, stride};
  };
  const auto fill = [&](Tile tile, std::size_t first, std::size_t end, double value) {
    for (std::size_t row = first; row < end; ++row) {
      tile.high[row] = value;
    }
    for (std::size_t row = first; exact && row < end; ++row) {
      tile.low[row] = 0;
    }
  };
  const bool has_weights = rows.weights.columns != 0;
  const Tile plain = take_tile();
  const Tile weighted = has_weights ? take_tile() : plain;
  fill(plain, 0, rows.count, 1);
  fill_terms<T, copy_rows>(rows, basis, plain.from(1), workspace);
  for (std::size_t column = 0; rows.count < padded && column <= count; ++column) {
    fill(plain.from(column), rows.count, padded, 0);
  }

  const double* weights = plain.from(count).high;
  for (std::size_t column = 0; has_weights && column < count; ++column) {
    const Tile from = plain.from(column);
    double* __restrict high = weighted.from(column).high;
    double* __restrict low = weighted.from(column).low;
    for (std::size_t row = 0; !exact && row < padded; ++row) {
      high[row] = weights[row] * from.high[row];
    }
    for (std::size_t row = 0; exact && row < padded; ++row) {
      const DoubleDouble product =
          DoubleDouble{weights[row], 0} * DoubleDouble{from.high[row], from.low[row]};
      high[row] = product.high;
      low[row] = product.low;
    }
  }
  return {count, plain, weighted};
}

}  // namespace
}  // namespace isograd::kernels
