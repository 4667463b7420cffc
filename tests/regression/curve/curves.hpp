#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include <isograd/curve_fit.hpp>

#include "data/row_order.hpp"

namespace isograd::test {

using Values = std::vector<double>;
using Formula = double (*)(double x, const double* b);

inline Curve curve_of(Formula formula) {
  return {.predict =
              [formula](const RowBlock& block, std::span<const double> b, std::span<double> out) {
                const double* parameters = b.data();
                double* predictions = out.data();
                for (std::size_t row = 0; row < block.rows; ++row) {
                  predictions[row] = formula(block.values[row], parameters);
                }
              },
          .thread_safe = true};
}

// From −0.5 to 0.5.
inline double jitter(std::uint64_t seed, std::uint64_t index) {
  return static_cast<double>(data::hash(seed, index) >> 11) * 0x1p-53 - 0.5;
}

// Evenly spaced points of a formula, with uniform noise of the given width.
struct Points {
  Points(Formula formula, const Values& truth, std::size_t rows, double low, double high,
         double noise, std::uint64_t seed = 1) {
    for (std::size_t row = 0; row < rows; ++row) {
      x.push_back(low + (high - low) * static_cast<double>(row) / static_cast<double>(rows - 1));
      y.push_back(formula(x.back(), truth.data()) + noise * jitter(seed, row));
    }
  }

  DatasetView<double> view() const {
    using Matrix = MatrixView<double>;
    return {Matrix::vector(x), Matrix::vector(y),
            weights.empty() ? Matrix{} : Matrix::vector(weights)};
  }

  Values x;
  Values y;
  Values weights;
};

inline CurveResult fit_points(const Points& points, Formula formula, const Values& start,
                              const CurveOptions& options = {}) {
  return fit_curve(Engine(), points.view(), curve_of(formula), start, options);
}

// The worst relative error.
inline double distance(const Values& found, const Values& expected) {
  double worst = 0;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const double error = std::abs(found.at(index) / expected[index] - 1);
    worst = error <= worst ? worst : error < 1 ? error : 1;
  }
  return worst;
}

inline double line(double x, const double* b) {
  return b[0] + b[1] * x;
}

inline double rise(double x, const double* b) {
  return b[0] * (1 - std::exp(-b[1] * x));
}

inline double peak(double x, const double* b) {
  return b[0] * std::exp(-(x - b[1]) * (x - b[1]) / (b[2] * b[2]));
}

// It needs no C library, so its bits are the same everywhere.
inline double saturation(double x, const double* b) {
  return b[0] * x / (b[1] + x);
}

}  // namespace isograd::test
