#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "data/pass.hpp"

// Passes that look at each stored value. They are for errors and bookkeeping, not for speed.
namespace isograd::data {

// names[feature], or x1, x2, … when there are no names.
std::string feature_name(std::span<const std::string> names, std::size_t feature);

// "feature NAME", "the target", "target N" or "the weight", for a column in Shape's order.
std::string describe_column(const Shape& shape, std::span<const std::string> names,
                            std::size_t column);

// "row N (counting from 1)", where N is the row's number in the caller's data.
std::string describe_row(const Source& source, std::size_t row);

// reduce_leaves for a scalar kernel scan(leaf, position, partial) on the values as they are stored.
void scan_leaves(const Engine& engine, const Source& source, const Selection& selection,
                 const runtime::Reduction& reduction,
                 runtime::FunctionRef<void(const kernels::Rows&, std::size_t, double*)> scan,
                 double* result);

// Merges two findings, each of which starts with its row, into the earlier.
void keep_first(double* into, const double* from, std::size_t width);

// Throws DataError at the first NaN, infinity or negative weight in a row whose weight is not 0.
void require_usable_values(const Engine& engine, const Source& source,
                           std::span<const std::string> feature_names);

// Changes with any value, and with the order of the rows.
std::uint64_t digest(const Engine& engine, const Source& source);

}  // namespace isograd::data
