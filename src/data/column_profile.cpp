#include "data/column_profile.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "data/inspect.hpp"
#include "data/leaf_values.hpp"
#include "kernels/contract.hpp"

namespace isograd::data {
namespace {

using kernels::Rows;

constexpr std::size_t max_sampled_leaves = 16;
constexpr std::size_t sampled_rows_per_leaf = 16;

// Calls update(partial, value) for the finite, nonzero values of up to 256 rows, which are spread
// over randomly chosen leaves. Each of the first `column_count` columns has two partial results.
template <class Update>
std::vector<double> reduce_sample(const Engine& engine, const Source& source,
                                  std::size_t column_count, double initial_value,
                                  decltype(runtime::Reduction::merge) merge, const Update& update) {
  const std::size_t row_count =
      std::min(source.shape().rows, max_sampled_leaves * contract::leaf_rows);
  const std::size_t stride = (row_count - 1) / (max_sampled_leaves * sampled_rows_per_leaf) + 1;
  const auto order = RowOrder::shuffled(source.shape().rows, contract::leaf_rows, 0);
  std::vector<double> result(2 * column_count);
  const auto sample_leaf = [&](const Rows& leaf, std::size_t position, double* partial) {
    const LeafValues values(source, leaf);
    std::fill_n(partial, result.size(), initial_value);
    for (std::size_t first = 0; first < leaf.count; first += stride) {
      // A random row of each stratum, since a fixed stride could alias with periodic data.
      const std::size_t row = first + hash(position, first) % std::min(stride, leaf.count - first);
      for (std::size_t column = 0; values.get_weight(row) != 0 && column < column_count; ++column) {
        if (const double value = values.get_value(row, column);
            value != 0 && std::isfinite(value)) {
          update(partial + 2 * column, value);
        }
      }
    }
  };
  scan_leaves(engine, source, {{0, row_count}, row_count < source.shape().rows ? &order : nullptr},
              {result.size(), merge}, sample_leaf, result.data());
  return result;
}

void merge_maxima(double* into, const double* from, std::size_t width) {
  std::transform(into, into + width, from, into, [](double a, double b) { return std::max(a, b); });
}

template <Scalar T>
DecimalPrecision measure_decimal_precision(T value) {
  std::array<char, 32> buffer{};
  char* const first = buffer.data();
  char* const last =
      std::to_chars(first, first + buffer.size(), std::abs(value), std::chars_format::scientific)
          .ptr;
  const char* const separator = std::find(first, last, 'e');
  int exponent = 0;
  std::from_chars(separator + (separator[1] == '+' ? 2 : 1), last, exponent);
  const int digit_count = std::max(1, static_cast<int>(separator - first) - 1);
  return {digit_count, digit_count - 1 - exponent};
}

// The layout of the outlier search's result. The ratio is negated so that keep_first applies.
enum : std::size_t {
  row_count_offset,
  max_count_offset,
  negated_ratio_offset,
  row_offset,
  column_offset,
  value_offset,
  outlier_width
};

void merge_outliers(double* into, const double* from, std::size_t width) {
  into[row_count_offset] += from[row_count_offset];
  into[max_count_offset] = std::max(into[max_count_offset], from[max_count_offset]);
  keep_first(into + negated_ratio_offset, from + negated_ratio_offset,
             width - negated_ratio_offset);
}

}  // namespace

std::vector<double> estimate_typical_magnitudes(const Engine& engine, const Source& source) {
  const std::size_t column_count = source.shape().features + source.shape().targets;
  const std::vector<double> sums = reduce_sample(
      engine, source, column_count, 0, sum_of(engine, 1).merge, [](double* partial, double value) {
        partial[0] += std::ilogb(value);
        ++partial[1];
      });
  std::vector<double> magnitudes(column_count, HUGE_VAL);
  for (std::size_t column = 0; column < column_count; ++column) {
    if (const double count = sums[2 * column + 1]; count != 0) {
      magnitudes[column] = std::ldexp(1.0, static_cast<int>(std::ceil(sums[2 * column] / count)));
    }
  }
  return magnitudes;
}

std::vector<DecimalPrecision> estimate_decimal_precisions(const Engine& engine,
                                                          const Source& source) {
  constexpr double below_any_digit_count = -1000;
  std::vector<DecimalPrecision> precisions(source.shape().features);
  const std::vector<double> maxima =
      reduce_sample(engine, source, precisions.size(), below_any_digit_count, merge_maxima,
                    [&](double* partial, double value) {
                      const DecimalPrecision precision =
                          source.is_float() ? measure_decimal_precision(static_cast<float>(value))
                                            : measure_decimal_precision(value);
                      partial[0] = std::max<double>(partial[0], precision.significant_digits);
                      partial[1] = std::max<double>(partial[1], precision.fraction_digits);
                    });
  const std::vector<double> magnitudes = reduce_sample(
      engine, source, precisions.size(), 0, merge_maxima,
      [](double* partial, double value) { partial[0] = std::max(partial[0], std::abs(value)); });
  for (std::size_t feature = 0; feature < precisions.size(); ++feature) {
    if (maxima[2 * feature] != below_any_digit_count) {
      precisions[feature] = {static_cast<int>(maxima[2 * feature]),
                             static_cast<int>(maxima[2 * feature + 1]), magnitudes[2 * feature]};
    }
  }
  return precisions;
}

std::optional<Outlier> find_largest_outlier(const Engine& engine, const Source& source,
                                            std::span<const double> max_magnitudes) {
  const auto search_leaf = [&](const Rows& leaf, std::size_t position, double* partial) {
    const LeafValues values(source, leaf);
    std::fill_n(partial, outlier_width, 0);
    for (std::size_t row = 0; row < leaf.count; ++row) {
      const std::size_t column_count = values.get_weight(row) != 0 ? max_magnitudes.size() : 0;
      double count = 0;
      for (std::size_t column = 0; column < column_count; ++column) {
        const double value = values.get_value(row, column);
        if (std::abs(value) > max_magnitudes[column]) {
          ++count;
          const std::array<double, outlier_width> outlier{count == 1 ? 1.0 : 0.0,
                                                          count,
                                                          -std::abs(value) / max_magnitudes[column],
                                                          static_cast<double>(position + row),
                                                          static_cast<double>(column),
                                                          value};
          merge_outliers(partial, outlier.data(), outlier_width);
        }
      }
    }
  };
  std::array<double, outlier_width> result{};
  scan_leaves(engine, source, Selection::all(source), {outlier_width, merge_outliers}, search_leaf,
              result.data());
  if (result[max_count_offset] == 0) {
    return std::nullopt;
  }
  return Outlier{static_cast<std::size_t>(result[row_offset]),
                 static_cast<std::size_t>(result[column_offset]), result[value_offset],
                 static_cast<std::size_t>(result[row_count_offset]),
                 static_cast<std::size_t>(result[max_count_offset])};
}

}  // namespace isograd::data
