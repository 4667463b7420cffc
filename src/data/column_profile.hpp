#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "data/source.hpp"

// Magnitudes and decimal precision of the features and targets. Rows of weight 0 are ignored.
namespace isograd::data {

// The geometric mean of each column's nonzero magnitudes in a sample of rows, to a power of two.
// Infinite for a column whose sampled values are all 0.
std::vector<double> estimate_typical_magnitudes(const Engine& engine, const Source& source);

// Maxima over the shortest decimal representations of a column's values.
struct DecimalPrecision {
  int significant_digits = 0;
  // Digits after the decimal point; negative if every value is a multiple of 10.
  int fraction_digits = 0;
  double max_magnitude = 0;
};

// For each feature, from a sample of rows.
std::vector<DecimalPrecision> estimate_decimal_precisions(const Engine& engine,
                                                          const Source& source);

struct Outlier {
  std::size_t row = 0;
  std::size_t column = 0;
  double value = 0;
  // How many rows have a value that exceeds its limit, and the most such values in one row.
  std::size_t row_count = 0;
  std::size_t max_count_per_row = 0;
};

// The value that exceeds its column's entry of `max_magnitudes` by the largest factor, from a pass
// over all rows. Absent if none exceeds it.
std::optional<Outlier> find_largest_outlier(const Engine& engine, const Source& source,
                                            std::span<const double> max_magnitudes);

}  // namespace isograd::data
