#include "io/csv/column_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace isograd::io {
namespace {

void merge_summary(ValueSummary& total, const ValueSummary& part) {
  total = {total.sum + part.sum, total.missing_count + part.missing_count,
           std::min(total.min, part.min), std::max(total.max, part.max)};
}

// Works on tiles of a few rows, so that a column's accumulators stay in registers and the
// dependency chains of several columns overlap.
template <Scalar T, bool has_missing>
void summarize_tiles(std::span<const T> values, std::size_t row_size,
                     std::span<ValueSummary> summaries) {
  constexpr std::size_t tile_rows = 32;
  const auto add_tile = [&](const T* tile, auto row_count) {
    for (std::size_t column = 0; column < summaries.size(); ++column) {
      ValueSummary part;
#pragma GCC unroll 32
      for (std::size_t row = 0; row < row_count; ++row) {
        const auto value = static_cast<double>(tile[row * row_size + column]);
        if (has_missing && std::isnan(value)) {
          ++part.missing_count;
          continue;
        }
        part.sum += value;
        part.min = part.min < value ? part.min : value;
        part.max = part.max > value ? part.max : value;
      }
      merge_summary(summaries[column], part);
    }
  };
  for (; values.size() >= tile_rows * row_size; values = values.subspan(tile_rows * row_size)) {
    add_tile(values.data(), std::integral_constant<std::size_t, tile_rows>());
  }
  add_tile(values.data(), values.size() / row_size);
}

// -9, ±99, ±999, ±9998, ±99.9, -999.25 and the like, and the limits of 16-bit integers.
bool is_conventional_sentinel(double value) {
  const double magnitude = std::abs(value);
  const double power = std::pow(10.0, std::ceil(std::log10(magnitude)));
  return value == -9 || value == -32768 || magnitude == 32767 || value == 65535 ||
         (magnitude >= 99 && magnitude < power && power - magnitude <= 3);
}

// Whether `value` is far below the other values, which span [next, max].
bool is_far_below(double value, double next, double max) {
  return next - value > 3 * (max - next) || (value <= -99 && next >= 0);
}

}  // namespace

template <Scalar T>
void summarize_block(std::span<const T> values, std::size_t row_size, bool has_missing,
                     std::span<ValueSummary> summaries) {
  if (has_missing) {
    summarize_tiles<T, true>(values, row_size, summaries);
  } else {
    summarize_tiles<T, false>(values, row_size, summaries);
  }
}

void ColumnStatistics::Extreme::prune_codes(double max) {
  constexpr std::size_t max_code_count = 4;
  while (!code_counts.empty()) {
    const double code = code_counts.rbegin()->first;
    if (code < next && code_counts.size() <= max_code_count && is_far_below(code, next, max)) {
      break;
    }
    next = std::min(next, code);
    code_counts.erase(code);
  }
}

std::optional<Sentinel> ColumnStatistics::Extreme::find_sentinel(double sign) const {
  Sentinel sentinel;
  for (const auto& [code, count] : code_counts) {
    sentinel.codes.push_back(sign * code);
    if (count > sentinel.count) {
      sentinel.value = sign * code;
      sentinel.count = count;
    }
  }
  return sentinel.count > 1 && std::isfinite(next) ? std::optional(sentinel) : std::nullopt;
}

ColumnStatistics::ColumnStatistics(std::size_t row_size)
    : row_size_(row_size), columns_(std::min(row_size, max_statistics_columns)) {}

template <Scalar T>
void ColumnStatistics::add_block(std::span<const T> values,
                                 std::span<const ValueSummary> summaries) {
  row_count_ += values.size() / row_size_;
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const auto update = [&](Extreme& extreme, double block_min, double max, double sign) {
      // The values are read again only if the block's extreme can still turn out to be a sentinel.
      if (block_min < extreme.next && is_conventional_sentinel(sign * block_min)) {
        for (std::size_t offset = index; offset < values.size(); offset += row_size_) {
          const double value = sign * static_cast<double>(values[offset]);
          if (value < extreme.next && is_conventional_sentinel(sign * value)) {
            ++extreme.code_counts[value];
            extreme.prune_codes(max);
          } else if (value < extreme.next) {
            extreme.next = value;
          }
        }
      } else {
        extreme.next = std::min(extreme.next, block_min);
      }
      extreme.prune_codes(max);
    };
    Column& column = columns_[index];
    merge_summary(column.summary, summaries[index]);
    update(column.low, summaries[index].min, column.summary.max, 1);
    update(column.high, -summaries[index].max, -column.summary.min, -1);
  }
}

std::optional<Sentinel> ColumnStatistics::find_sentinel(std::size_t column) const {
  const std::optional<Sentinel> low = columns_[column].low.find_sentinel(1);
  return low ? low : columns_[column].high.find_sentinel(-1);
}

template void summarize_block(std::span<const float>, std::size_t, bool, std::span<ValueSummary>);
template void summarize_block(std::span<const double>, std::size_t, bool, std::span<ValueSummary>);
template void ColumnStatistics::add_block(std::span<const float>, std::span<const ValueSummary>);
template void ColumnStatistics::add_block(std::span<const double>, std::span<const ValueSummary>);

}  // namespace isograd::io
