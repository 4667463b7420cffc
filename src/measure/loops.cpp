#include "measure/loops.hpp"

namespace isograd::measure {
namespace {

#if defined(__AVX512F__)
constexpr std::size_t vector_bytes = 64;
#elif defined(__AVX2__)
constexpr std::size_t vector_bytes = 32;
#else
constexpr std::size_t vector_bytes = 16;
#endif

constexpr std::size_t cache_line = 64;

// The stride of adjacent features, known to the compiler as it would be in a user's own loop.
struct Adjacent {
  constexpr operator std::ptrdiff_t() const { return 1; }
};

template <class T, class Stride>
T residual_of(const LoopRows<T>& rows, Stride stride, std::ptrdiff_t row, const T* parameters) {
  const T* x = rows.x + row * rows.row_stride;
  T prediction = parameters[rows.features];
  for (std::size_t j = 0; j < rows.features; ++j) {
    prediction += parameters[j] * x[static_cast<std::ptrdiff_t>(j) * stride];
  }
  return prediction - rows.y[row * rows.target_stride];
}

template <class T, class Stride>
void add_row(const LoopRows<T>& rows, Stride stride, std::ptrdiff_t row, T factor,
             T* __restrict weights) {
  const T* x = rows.x + row * rows.row_stride;
  for (std::size_t j = 0; j < rows.features; ++j) {
    weights[j] += factor * x[static_cast<std::ptrdiff_t>(j) * stride];
  }
}

template <class T, class Stride, class RowAt>
T mean_gradient(const LoopRows<T>& rows, Stride stride, RowAt row_at, std::size_t count,
                const T* parameters, T* __restrict gradient) {
  for (std::size_t j = 0; j < rows.features; ++j) {
    gradient[j] = 0;
  }
  T squares = 0;
  T residuals = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto row = static_cast<std::ptrdiff_t>(row_at(i));
    const T residual = residual_of(rows, stride, row, parameters);
    squares += residual * residual;
    residuals += residual;
    add_row(rows, stride, row, residual, gradient);
  }
  gradient[rows.features] = residuals;
  const T share = 1 / static_cast<T>(count);
  for (std::size_t j = 0; j <= rows.features; ++j) {
    gradient[j] *= 2 * share;
  }
  return squares * share;
}

template <class T, class Stride>
void run_epoch(const LoopRows<T>& rows, Stride stride, const std::uint64_t* order,
               std::size_t batch_size, T rate, T* parameters, T* gradient) {
  if (batch_size == 1) {
    for (std::size_t i = 0; i < rows.count; ++i) {
      const auto row = static_cast<std::ptrdiff_t>(order[i]);
      const T factor = -2 * rate * residual_of(rows, stride, row, parameters);
      add_row(rows, stride, row, factor, parameters);
      parameters[rows.features] += factor;
    }
    return;
  }
  for (std::size_t first = 0; first < rows.count; first += batch_size) {
    const std::size_t left = rows.count - first;
    const auto row_at = [=](std::size_t i) { return order[first + i]; };
    mean_gradient(rows, stride, row_at, left < batch_size ? left : batch_size, parameters,
                  gradient);
    for (std::size_t j = 0; j <= rows.features; ++j) {
      parameters[j] -= rate * gradient[j];
    }
  }
}

template <class T>
T textbook_gradient(const LoopRows<T>& rows, const T* parameters, T* gradient) {
  const auto row_at = [](std::size_t i) { return i; };
  return rows.column_stride == 1
             ? mean_gradient(rows, Adjacent{}, row_at, rows.count, parameters, gradient)
             : mean_gradient(rows, rows.column_stride, row_at, rows.count, parameters, gradient);
}

template <class T>
void textbook_epoch(const LoopRows<T>& rows, const std::uint64_t* order, std::size_t batch_size,
                    T rate, T* parameters, T* gradient) {
  if (rows.column_stride == 1) {
    run_epoch(rows, Adjacent{}, order, batch_size, rate, parameters, gradient);
  } else {
    run_epoch(rows, rows.column_stride, order, batch_size, rate, parameters, gradient);
  }
}

template <class T>
double multiply_add(std::size_t rounds) {
  using Vector [[gnu::vector_size(vector_bytes)]] = T;
  // Enough chains to hide the latency of every unit, and few enough to stay in registers.
#if defined(__AVX512F__) || defined(__aarch64__)
  constexpr std::size_t chains = 24;
#else
  constexpr std::size_t chains = 12;
#endif
  // Volatile, so that the compiler can neither work the answer out nor drop it.
  volatile T opaque = T{0.5};
  const Vector half = Vector{} + opaque;
  Vector sums[chains];
  for (Vector& sum : sums) {
    sum = Vector{} + opaque;
  }
  for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
    for (Vector& sum : sums) {
      sum = sum * half + half;
    }
  }
  Vector total{};
  for (const Vector& sum : sums) {
    total += sum;
  }
  constexpr std::size_t lanes = vector_bytes / sizeof(T);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    opaque = total[lane];
  }
  return 2.0 * chains * lanes * static_cast<double>(rounds);
}

using Words [[gnu::vector_size(vector_bytes), gnu::may_alias]] = std::uint64_t;

Words line_at(const char* line) {
  Words folded{};
  for (std::size_t part = 0; part < cache_line; part += vector_bytes) {
    folded ^= *reinterpret_cast<const Words*>(line + part);
  }
  return folded;
}

template <bool prefetching>
std::uint64_t read_lines(const char* start, std::size_t count, ReadPattern pattern) {
  constexpr std::size_t chains = 4;
  const std::size_t rounds = count / chains;
  const std::size_t apart = pattern.split ? rounds * cache_line : cache_line;
  const std::size_t advance = pattern.split ? cache_line : chains * cache_line;
  Words folded[chains] = {};
  for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 4
    for (std::size_t chain = 0; chain < chains; ++chain) {
      const char* line = start + round * advance + chain * apart;
      if constexpr (prefetching) {
        const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(line) + pattern.prefetch;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the address need not lie in any object.
        __builtin_prefetch(reinterpret_cast<const void*>(ahead));
      }
      folded[chain] ^= line_at(line);
    }
  }
  Words total = folded[0] ^ folded[1] ^ folded[2] ^ folded[3];
  for (std::size_t line = rounds * chains; line < count; ++line) {
    total ^= line_at(start + line * cache_line);
  }
  std::uint64_t word = 0;
  for (std::size_t lane = 0; lane < vector_bytes / sizeof word; ++lane) {
    word ^= total[lane];
  }
  return word;
}

std::uint64_t read(const void* lines, std::size_t count, ReadPattern pattern) {
  const auto* start = static_cast<const char*>(lines);
  return pattern.prefetch == 0 ? read_lines<false>(start, count, pattern)
                               : read_lines<true>(start, count, pattern);
}

template <class T>
constexpr TypedLoops<T> typed_loops{textbook_gradient<T>, textbook_epoch<T>, multiply_add<T>};

}  // namespace

const Loops ISOGRAD_LOOPS{typed_loops<double>, typed_loops<float>, read};

}  // namespace isograd::measure
