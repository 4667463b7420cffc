#include "data/inspect.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include <isograd/error.hpp>

#include "data/leaf_values.hpp"

#include "kernels/lookahead.hpp"

namespace isograd::data {
namespace {

using kernels::Rows;

// Calls visit(row, column, value) for each value of a leaf, with the columns in Shape's order.
template <class Visit>
void for_each_value(const Source& source, const Rows& leaf, const Visit& visit) {
  for (std::size_t row = 0; row < leaf.count; ++row) {
    std::size_t column = 0;
    for (const kernels::Matrix& matrix : {leaf.x, leaf.y, leaf.weights}) {
      std::ptrdiff_t offset = kernels::row_number(leaf, row) * matrix.row_stride;
      for (std::size_t left = matrix.columns; left > 0; --left, offset += matrix.column_stride) {
        visit(row, column++,
              source.is_float() ? static_cast<const float*>(matrix.data)[offset]
                                : static_cast<const double*>(matrix.data)[offset]);
      }
    }
  }
}

}  // namespace

void scan_leaves(const Engine& engine, const Source& source, const Selection& selection,
                 const runtime::Reduction& reduction,
                 runtime::FunctionRef<void(const Rows&, std::size_t, double*)> scan,
                 double* result) {
  reduce_leaves({engine, source, as_given, selection},
                {reduction, 8, [](const Rows&) { return std::size_t{0}; },
                 [&](const Rows& leaf, std::size_t position, double* partial, void*) {
                   scan(leaf, position, partial);
                 }},
                result);
}

std::string describe_column(const Shape& shape, std::span<const std::string> names,
                            std::size_t column) {
  if (column < shape.features) {
    return "feature " + feature_name(names, column);
  }
  if (column == shape.features + shape.targets) {
    return "the weight";
  }
  return shape.targets == 1 ? "the target"
                            : "target " + std::to_string(column - shape.features + 1);
}

std::string describe_row(const Source& source, std::size_t row) {
  return "row " + std::to_string(source.original_row(row) + 1) + " (counting from 1)";
}

std::string feature_name(std::span<const std::string> names, std::size_t feature) {
  return names.empty() ? 'x' + std::to_string(feature + 1) : names[feature];
}

void keep_first(double* into, const double* from, std::size_t width) {
  if (from[0] < into[0]) {
    std::copy_n(from, width, into);
  }
}

void require_usable_values(const Engine& engine, const Source& source,
                           std::span<const std::string> feature_names) {
  constexpr double none = std::numeric_limits<double>::infinity();
  const Shape& shape = source.shape();
  // The row, the column and the value of the first fault.
  std::array<double, 3> fault{};
  const auto search = [&](const Rows& leaf, std::size_t position, double* first) {
    std::fill_n(first, fault.size(), none);
    for_each_value(source, leaf, [&](std::size_t row, std::size_t column, double value) {
      const bool is_weight = column == shape.features + shape.targets;
      if ((!std::isfinite(value) || (is_weight && value < 0)) && first[0] == none &&
          LeafValues(source, leaf).get_weight(row) != 0) {
        first[0] = static_cast<double>(position + row);
        first[1] = static_cast<double>(column);
        first[2] = value;
      }
    });
  };
  scan_leaves(engine, source, Selection::all(source), {fault.size(), keep_first}, search,
              fault.data());
  if (fault[0] != none) {
    const char* what = std::isinf(fault[2]) ? "infinite" : "negative";
    throw DataError(describe_row(source, static_cast<std::size_t>(fault[0])) + ": " +
                    describe_column(shape, feature_names, static_cast<std::size_t>(fault[1])) +
                    " is " + (std::isnan(fault[2]) ? "NaN" : what));
  }
}

std::uint64_t digest(const Engine& engine, const Source& source) {
  // The tree only moves these doubles about, so they can carry any bits.
  const auto chain = [](double* into, const double* from, std::size_t) {
    *into = std::bit_cast<double>(
        hash(hash(std::bit_cast<std::uint64_t>(*into), 0), std::bit_cast<std::uint64_t>(*from)));
  };
  const auto leaf_digest = [&](const Rows& leaf, std::size_t, double* result) {
    std::uint64_t sum = 0;
    std::uint64_t place = 0;
    for_each_value(source, leaf, [&](std::size_t, std::size_t, double value) {
      sum += hash(std::bit_cast<std::uint64_t>(value), place++);
    });
    *result = std::bit_cast<double>(sum);
  };
  double root = 0;
  scan_leaves(engine, source, Selection::all(source), {1, chain}, leaf_digest, &root);
  const Shape& shape = source.shape();
  return hash(hash(std::bit_cast<std::uint64_t>(root), shape.features),
              4 * shape.targets + (shape.weighted ? 2 : 0) + (source.is_float() ? 1 : 0));
}

}  // namespace isograd::data
