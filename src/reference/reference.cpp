// Each kernel of kernels/table.hpp that sums, written to be read rather than to be fast.

#include <algorithm>
#include <functional>
#include <limits>

#include "kernels/random.hpp"
#include "kernels/terms.hpp"
#include "reference/order.hpp"

namespace isograd::reference {
namespace {

// The sums of one point, where add(sum, r, w, z, j) adds a row's term for parameter j.
template <class T, class Add>
void point_sums(const Rows& rows, const double* parameters, std::size_t target, double* sums,
                const Add& add) {
  const Reader<T> read{rows};
  const std::size_t features = rows.x.columns;
  std::array<T, contract::leaf_rows> r{};
  for (std::size_t i = 0; i < rows.count; ++i) {
    r[i] = read.residual(i, parameters, target);
  }
  for (std::size_t j = 0; j <= features; ++j) {
    sums[j] = lane_sum<T>(rows.count, [&](T sum, std::size_t i) {
      return add(sum, r[i], read.weight(i), j < features ? read.feature(i, j) : 1, j);
    });
  }
  sums[features + kernels::squares_sum] = lane_sum<T>(
      rows.count, [&](T sum, std::size_t i) { return std::fma(read.weight(i) * r[i], r[i], sum); });
  sums[features + kernels::weight_sum] =
      lane_sum<T>(rows.count, [&](T sum, std::size_t i) { return sum + read.weight(i); });
}

template <class T>
void gradients(const Rows& rows, const double* parameters, std::size_t points, bool own_targets,
               double* sums, void* /*scratch*/) {
  const std::size_t features = rows.x.columns;
  for (std::size_t k = 0; k < points; ++k) {
    point_sums<T>(rows, parameters + k * (features + 1), own_targets ? k : 0,
                  sums + k * (features + kernels::sums_after_features),
                  [](T sum, T r, T w, T z, std::size_t) { return std::fma(w * r, z, sum); });
  }
}

template <class T>
void gradient(const Rows& rows, const double* parameters, double* sums, void* scratch) {
  gradients<T>(rows, parameters, 1, false, sums, scratch);
}

template <class T>
void differences(const Rows& rows, const double* parameters, const double* up, const double* down,
                 double* sums, void* /*scratch*/) {
  point_sums<T>(rows, parameters, 0, sums, [&](T sum, T r, T w, T z, std::size_t j) {
    const T above = std::fma(static_cast<T>(up[j]), z, r);
    const T below = std::fma(static_cast<T>(down[j]), z, r);
    return std::fma(-(w * below), below, std::fma(w * above, above, sum));
  });
}

template <class T>
void row_steps(const Rows& rows, const kernels::RowSteps& steps, double* parameters,
               void* /*scratch*/) {
  const Reader<T> read{rows};
  const std::size_t features = rows.x.columns;
  for (std::size_t i = 0; i < rows.count; ++i) {
    const T r = read.residual(i, parameters, 0);
    const T weighted = read.weight(i) * r;
    for (std::size_t j = 0; j < features; ++j) {
      double g = steps.factor * static_cast<double>(weighted * read.feature(i, j));
      if (steps.l2 != nullptr) {
        g = g + (2 * steps.l2[j]) * parameters[j];
      }
      parameters[j] = parameters[j] - steps.rates[i] * g;
    }
    if (steps.intercept) {
      parameters[features] = parameters[features] - steps.rates[i] * (steps.factor * weighted);
    }
    *steps.value_sum += static_cast<double>(weighted * r) / steps.value_divisor;
  }
}

template <class T>
void predict(const Rows& rows, const double* parameters, double* predictions, void* /*scratch*/) {
  for (std::size_t i = 0; i < rows.count; ++i) {
    predictions[i] = Reader<T, double>{rows}.dot(i, parameters) + parameters[rows.x.columns] + 0.0;
  }
}

template <class Value, class Weight>
void summarise(std::size_t count, const Value& z, const Weight& w, double* summary) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (std::size_t i = 0; i < count; ++i) {
    low = w(i) != 0 ? std::min(low, z(i)) : low;
    high = w(i) != 0 ? std::max(high, z(i)) : high;
  }
  summary[kernels::column_low] = low;
  summary[kernels::column_high] = high;
  summary[kernels::column_sum] =
      lane_sum<double>(count, [&](double sum, std::size_t i) { return std::fma(w(i), z(i), sum); });
  summary[kernels::column_squares] = lane_sum<double>(
      count, [&](double sum, std::size_t i) { return std::fma(w(i) * z(i), z(i), sum); });
}

template <class T>
void summary(const Rows& rows, double* result, void* /*scratch*/) {
  const Reader<T, double> read{rows};
  const std::size_t features = rows.x.columns;
  const auto weight = [&](std::size_t i) { return read.weight(i); };
  for (std::size_t j = 0; j < features + rows.y.columns; ++j) {
    const auto z = [&](std::size_t i) {
      return j < features ? read.feature(i, j) : read.target(i, j - features);
    };
    summarise(rows.count, z, weight, result);
    result += kernels::summary_per_column;
  }
  const auto one = [](std::size_t) { return 1.0; };
  summarise(rows.count, weight, one, result);
  double largest = -std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < rows.count; ++i) {
    double norm = 0;
    for (std::size_t j = 0; j < features; ++j) {
      norm = std::fma(read.feature(i, j), read.feature(i, j), norm);
    }
    largest = weight(i) != 0 ? std::max(largest, weight(i) * norm) : largest;
  }
  result[kernels::largest_row_norm] = largest;
}

template <class T>
void moments(const Rows& rows, double* sums, void* /*scratch*/) {
  const Reader<T, double> read{rows};
  const std::size_t features = rows.x.columns;
  const auto u = [&](std::size_t row, std::size_t j) {
    if (j == 0) {
      return 1.0;
    }
    return j <= features ? read.feature(row, j - 1) : read.target(row, j - 1 - features);
  };
  for (std::size_t i = 0; i <= features + rows.y.columns; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      *sums++ = lane_sum<double>(rows.count, [&](double sum, std::size_t row) {
        return std::fma(read.weight(row) * u(row, i), u(row, j), sum);
      });
    }
  }
}

template <class T>
void copy(const Matrix& matrix, const Rows& rows, void* tile, std::size_t stride) {
  for (std::size_t j = 0; j < matrix.columns; ++j) {
    for (std::size_t i = 0; i < rows.count; ++i) {
      static_cast<T*>(tile)[j * stride + i] = stored<T>(matrix, rows, i, j);
    }
  }
}

// A sum whose rounding errors are gathered in `errors`.
struct Compensated {
  double value = 0;
  double errors = 0;

  Compensated operator+(const Compensated& other) const {
    const kernels::DoubleDouble sum = kernels::exact_sum(value, other.value);
    return {sum.high, errors + (sum.low + other.errors)};
  }
};

template <class T>
void exact_moments(const Rows& rows, const kernels::Basis& basis, double* sums, void* scratch) {
  const auto u =
      kernels::moment_columns<T, copy<T>>(rows, basis, true, kernels::Workspace(scratch));
  for (std::size_t i = 0; i < u.count; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const kernels::Tile a = u.weighted.from(i);
      const kernels::Tile b = u.plain.from(j);
      const auto add = [&](Compensated sum, std::size_t row) {
        const double product = a.high[row] * b.high[row];
        double error = std::fma(a.high[row], b.high[row], -product);
        error = std::fma(a.high[row], b.low[row], error);
        error = std::fma(a.low[row], b.high[row], error);
        return sum + Compensated{product, error};
      };
      const auto sum = lane_sum<double, Compensated>(rows.count, add);
      const kernels::DoubleDouble total = kernels::exact_sum(sum.value, sum.errors);
      *sums++ = total.high;
      *sums++ = total.low;
    }
  }
}

void add(double* into, const double* from, std::size_t count) {
  std::transform(into, into + count, from, into, std::plus<>());
}

template <class T>
constexpr kernels::Typed typed{
    gradient<T>,
    gradients<T>,
    differences<T>,
    row_steps<T>,
    predict<T>,
    summary<T>,
    moments<T>,
    exact_moments<T>,
    kernels::terms<T, copy<T>>,
    copy<T>,
    kernels::synthesize<T>,
};

}  // namespace
}  // namespace isograd::reference

const isograd::kernels::Table isograd::kernels::reference_table{
    reference::typed<float>, reference::typed<double>, permute, reference::add};
