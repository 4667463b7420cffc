#pragma once

#include "kernels/gradient.hpp"
#include "kernels/gradients.hpp"
#include "kernels/random.hpp"
#include "kernels/row_steps.hpp"
#include "kernels/statistics.hpp"
#include "kernels/table.hpp"

// The table of whichever instruction set this is compiled for.
namespace isograd::kernels {
namespace {

inline void add(double* __restrict into, const double* __restrict from, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    into[index] += from[index];
  }
}

template <class T>
inline constexpr Typed typed_kernels{
    .gradient = gradient<T>,
    .gradients = gradients<T>,
    .differences = differences<T>,
    .row_steps = row_steps<T>,
    .predict = predict<T>,
    .summary = summary<T>,
    .moments = moments<T>,
    .exact_moments = exact_moments<T>,
    .terms = terms<T, copy<T>>,
    .copy = copy<T>,
    .synthesize = synthesize<T>,
};

inline constexpr Table vector_table{typed_kernels<float>, typed_kernels<double>, permute, add};

}  // namespace
}  // namespace isograd::kernels
