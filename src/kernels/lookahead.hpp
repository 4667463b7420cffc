#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/table.hpp"
#include "kernels/workspace.hpp"

// Addressing and prefetching. A prefetch never faults, so it may run past the caller's data.
namespace isograd::kernels {
namespace {

inline constexpr std::size_t cache_line = 64;

// What a walk may expect to find in the first- and second-level caches when it reads it again.
inline constexpr std::size_t most_strip_bytes = 32768;
inline constexpr std::size_t second_level_bytes = 1 << 20;

constexpr std::ptrdiff_t row_number(const Rows& rows, std::size_t row) {
  return static_cast<std::ptrdiff_t>(rows.index != nullptr ? rows.index[row] : rows.first + row);
}

template <class T>
const T* row_start(const Matrix& matrix, const Rows& rows, std::size_t row) {
  return static_cast<const T*>(matrix.data) + row_number(rows, row) * matrix.row_stride;
}

template <class T>
Matrix column_range(const Matrix& matrix, std::size_t first, std::size_t count) {
  const T* data = static_cast<const T*>(matrix.data);
  return {data + static_cast<std::ptrdiff_t>(first) * matrix.column_stride, matrix.row_stride,
          matrix.column_stride, count};
}

// Makes `range`, a copy of `rows`, stand for `count` of them from `first` on.
constexpr void narrow_to(Rows& range, const Rows& rows, std::size_t first, std::size_t count) {
  range.index = rows.index != nullptr ? rows.index + first : nullptr;
  range.first = rows.first + first;
  range.count = count;
  range.ahead = rows.ahead == 0 ? 0 : rows.ahead + rows.count - first - count;
}

constexpr Rows row_range(const Rows& rows, std::size_t first, std::size_t count) {
  Rows range = rows;
  narrow_to(range, rows, first, count);
  return range;
}

inline void prefetch(const void* start, std::size_t offset = 0) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(start) + offset;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address need not lie in any object.
  __builtin_prefetch(reinterpret_cast<const void*>(address));
  // Without an effect that it must keep, GCC drops calls to any function that only prefetches.
  asm volatile("");
}

// Beside AMD's, an Intel core waits longer for memory and for its third-level cache, but reads
// hundreds of columns a short piece at a time at nearly full speed. No result depends on this.
inline bool is_intel() {
#if defined(__x86_64__)
  return __builtin_cpu_is("intel");
#else
  return false;
#endif
}

// How many rows ahead to prefetch when they come in no order. Much further, and their addresses
// would have to be translated twice.
inline constexpr std::size_t scattered_lead = 32;

// Prefetches the next leaf's targets and weights where they are columns. The hardware would not:
// beside the features, they are read too seldom.
template <class T>
void prefetch_targets(const Rows& rows) {
  const Matrix* const matrices[] = {&rows.y, &rows.weights};
  for (const Matrix* matrix : matrices) {
    for (std::size_t column = 0;
         rows.ahead != 0 && has_columns(*matrix, rows) && column < matrix->columns; ++column) {
      const T* start = row_start<T>(column_range<T>(*matrix, column, 1), rows, 0);
      for (std::size_t offset = 0; offset < rows.count * sizeof(T); offset += cache_line) {
        prefetch(start, rows.count * sizeof(T) + offset);
      }
    }
  }
}

// Walks the features of the next leaf in memory order, a few lines a call, so that memory stays
// busy while a kernel works on what it has.
class Lookahead {
 public:
  Lookahead() = default;

  template <class T>
  static Lookahead start(const Rows& rows) {
    prefetch_targets<T>(rows);
    Lookahead walk;
    const Matrix& x = rows.x;
    if (rows.ahead == 0 || rows.index != nullptr || x.row_stride <= 0) {
      return walk;
    }
    const std::size_t row_bytes = static_cast<std::size_t>(x.row_stride) * sizeof(T);
    const bool by_column = x.row_stride == 1;
    if (by_column || row_bytes <= 2 * x.columns * sizeof(T) + cache_line) {
      walk.run_ = row_start<T>(x, rows, rows.count);
      walk.run_bytes_ = rows.count * row_bytes;
      walk.run_stride_ = x.column_stride * static_cast<std::ptrdiff_t>(sizeof(T));
      walk.runs_ = by_column ? x.columns : 1;
    }
    return walk;
  }

  // Makes the walk last for this many calls, in a kernel that would otherwise outrun memory.
  void spread_over(std::size_t calls) {
    pace_ = smaller(cache_line, runs_ * run_bytes_ / (calls + 1) + 2);
  }

  template <std::size_t Lines>
  void advance() {
    if (runs_ == 0) {
      return;
    }
    for (std::size_t line = 0; line < Lines; ++line) {
      prefetch(run_, offset_ + line * cache_line);
    }
    offset_ += Lines * pace_;
    if (offset_ >= run_bytes_ && --runs_ != 0) {
      run_ = static_cast<const char*>(run_) + run_stride_;
      offset_ = 0;
    }
  }

 private:
  const void* run_ = nullptr;
  std::size_t offset_ = 0;
  std::size_t run_bytes_ = 0;
  std::ptrdiff_t run_stride_ = 0;
  std::size_t runs_ = 0;
  std::size_t pace_ = cache_line;
};

}  // namespace
}  // namespace isograd::kernels
