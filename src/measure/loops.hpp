#pragma once

#include <cstddef>
#include <cstdint>

// Loops that are compiled once for each instruction set. This header holds plain data only: an
// inline function compiled for AVX could be the copy that the linker hands to baseline code.
namespace isograd::measure {

template <class T>
struct LoopRows {
  const T* x;
  const T* y;
  std::size_t count;
  std::size_t features;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;
  std::ptrdiff_t target_stride;
};

// Parameters and gradients are the weights, then the intercept.
template <class T>
struct TypedLoops {
  // Returns the MSE.
  T (*gradient)(const LoopRows<T>& rows, const T* parameters, T* gradient);
  // Steps through the rows in `order`, a batch at a time. `gradient` is scratch.
  void (*epoch)(const LoopRows<T>& rows, const std::uint64_t* order, std::size_t batch_size, T rate,
                T* parameters, T* gradient);
  // Runs independent multiply-adds in registers, and returns how many operations that was.
  double (*multiply_add)(std::size_t rounds);
};

// How a read walks memory. Which is fastest depends on the processor and on where the bytes are.
struct ReadPattern {
  // Reads four stretches side by side.
  bool split;
  // In bytes; 0 for none.
  std::size_t prefetch;
};

struct Loops {
  TypedLoops<double> f64;
  TypedLoops<float> f32;
  // The exclusive or of the 8-byte words of whole cache lines.
  std::uint64_t (*read)(const void* lines, std::size_t count, ReadPattern pattern);
};

extern const Loops baseline_loops;
extern const Loops avx2_loops;
extern const Loops avx512_loops;

}  // namespace isograd::measure
