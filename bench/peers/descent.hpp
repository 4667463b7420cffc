#pragma once

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "contestant.hpp"

namespace isograd::bench {

// Plain descent on row-major data, as one writes it over a linear algebra library: shuffle an
// index, gather each batch, and take two products. For a matrix X of `count` rows,
//   products.predict(X, count, w, r)         sets r = X·w
//   products.update(X, count, factor, r, w)  adds factor·Xᵀ·r to w
template <class T, class Products>
Contestant descent_with(const Job& job, Products products) {
  const std::size_t batch = job.batch_size == 0 ? job.rows : job.batch_size;
  const bool gathers = job.batch_size > 1;
  return [=, residuals = std::vector<T>(batch), order = std::vector<std::size_t>(job.rows),
          gathered = std::vector<T>(gathers ? batch * job.features : 0)](double* answer) mutable {
    const auto* x = static_cast<const T*>(job.x);
    const auto* y = static_cast<const T*>(job.y);
    std::vector<T> weights(job.features);
    T intercept = 0;
    std::iota(order.begin(), order.end(), 0);
    std::mt19937_64 random;
    for (std::uint64_t epoch = 0; epoch < job.epochs; ++epoch) {
      if (job.batch_size != 0) {
        std::shuffle(order.begin(), order.end(), random);
      }
      for (std::size_t first = 0; first < job.rows; first += batch) {
        const std::size_t count = std::min(batch, job.rows - first);
        for (std::size_t row = 0; gathers && row < count; ++row) {
          std::copy_n(x + order[first + row] * job.features, job.features,
                      &gathered[row * job.features]);
        }
        const T* rows = gathers ? gathered.data() : x + order[first] * job.features;
        products.predict(rows, count, weights.data(), residuals.data());
        T sum = 0;
        for (std::size_t row = 0; row < count; ++row) {
          residuals[row] += intercept - y[order[first + row]];
          sum += residuals[row];
        }
        const auto factor = static_cast<T>(-2 * job.rate / static_cast<double>(count));
        products.update(rows, count, factor, residuals.data(), weights.data());
        intercept += factor * sum;
      }
    }
    *std::copy(weights.begin(), weights.end(), answer) = intercept;
  };
}

}  // namespace isograd::bench
