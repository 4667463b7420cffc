#pragma once

#include <cstddef>

#include "data/source.hpp"
#include "kernels/table.hpp"

namespace isograd::data {

// Scalar access to fetched rows, in any layout and either scalar type.
class LeafValues {
 public:
  LeafValues(const Source& source, const kernels::Rows& rows)
      : rows_(rows), is_float_(source.is_float()) {}

  // `column` counts the features, the targets and the weight, as Shape does.
  double get_value(std::size_t row, std::size_t column) const {
    if (column < rows_.x.columns) {
      return read_element(rows_.x, row, column);
    }
    column -= rows_.x.columns;
    return column < rows_.y.columns ? read_element(rows_.y, row, column) : get_weight(row);
  }

  // 1 if the rows have no weights.
  double get_weight(std::size_t row) const {
    return rows_.weights.columns == 0 ? 1 : read_element(rows_.weights, row, 0);
  }

 private:
  double read_element(const kernels::Matrix& matrix, std::size_t row, std::size_t column) const {
    const std::size_t stored_row = rows_.index != nullptr ? rows_.index[row] : rows_.first + row;
    const std::ptrdiff_t offset = static_cast<std::ptrdiff_t>(stored_row) * matrix.row_stride +
                                  static_cast<std::ptrdiff_t>(column) * matrix.column_stride;
    return is_float_ ? static_cast<const float*>(matrix.data)[offset]
                     : static_cast<const double*>(matrix.data)[offset];
  }

  const kernels::Rows& rows_;
  bool is_float_;
};

}  // namespace isograd::data
