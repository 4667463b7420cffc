#pragma once

#include <array>
#include <cmath>
#include <cstddef>

#include "kernels/contract.hpp"
#include "kernels/table.hpp"

// The order of operations inside a leaf (docs/arithmetic.md), as plain scalar loops.
namespace isograd::reference {

using contract::lanes;
using kernels::Matrix;
using kernels::Rows;

// Σ over i below `count`, where add(sum, i) adds term i to one of the partial sums.
template <class T, class Sum = T, class Add>
Sum lane_sum(std::size_t count, const Add& add) {
  std::array<Sum, lanes<T>> partial{};
  for (std::size_t i = 0; i < count; ++i) {
    partial[i % lanes<T>] = add(partial[i % lanes<T>], i);
  }
  for (std::size_t half = lanes<T> / 2; half > 0; half /= 2) {
    for (std::size_t lane = 0; lane < half; ++lane) {
      partial[lane] = partial[lane] + partial[lane + half];
    }
  }
  return partial[0];
}

template <class T>
T stored(const Matrix& matrix, const Rows& rows, std::size_t row, std::size_t column) {
  const std::size_t number = rows.index != nullptr ? rows.index[row] : rows.first + row;
  return static_cast<const T*>(
      matrix.data)[static_cast<std::ptrdiff_t>(number) * matrix.row_stride +
                   static_cast<std::ptrdiff_t>(column) * matrix.column_stride];
}

// Rows that are stored as T and standardised in the arithmetic of Real.
template <class T, class Real = T>
struct Reader {
  const Rows& rows;

  Real standardised(Real value, std::size_t column) const {
    if (rows.centre == nullptr) {
      return value;
    }
    return (value - static_cast<Real>(rows.centre[column])) * static_cast<Real>(rows.scale[column]);
  }

  Real feature(std::size_t row, std::size_t j) const {
    return standardised(stored<T>(rows.x, rows, row, j), j);
  }

  Real target(std::size_t row, std::size_t k) const {
    return standardised(stored<T>(rows.y, rows, row, k), rows.x.columns + k);
  }

  Real weight(std::size_t row) const {
    if (rows.weights.columns == 0) {
      return 1;
    }
    return standardised(stored<T>(rows.weights, rows, row, 0), rows.x.columns + rows.y.columns);
  }

  Real dot(std::size_t row, const double* parameters) const {
    return lane_sum<Real>(rows.x.columns, [&](Real sum, std::size_t j) {
      return std::fma(feature(row, j), static_cast<Real>(parameters[j]), sum);
    });
  }

  Real residual(std::size_t row, const double* parameters, std::size_t k) const {
    return dot(row, parameters) + (static_cast<Real>(parameters[rows.x.columns]) - target(row, k));
  }
};

}  // namespace isograd::reference
