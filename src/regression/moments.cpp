#include "regression/moments.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/workspace.hpp"

namespace isograd::regression {
namespace {

using kernels::Rows;

void add_exactly(double* into, const double* from, std::size_t width) {
  for (std::size_t at = 0; at < width; at += 2) {
    const DoubleDouble sum =
        DoubleDouble{into[at], into[at + 1]} + DoubleDouble{from[at], from[at + 1]};
    into[at] = sum.high;
    into[at + 1] = sum.low;
  }
}

}  // namespace

Moments::Moments(std::size_t columns, bool exact)
    : columns_(columns), exact_(exact), sums_((columns + 1) * (columns + 2) / (exact ? 1 : 2)) {}

Moments Moments::of(const data::Pass& pass) {
  const Shape& shape = pass.source.shape();
  Moments result(shape.features + shape.targets, false);
  const auto moments = pass.source.kernels(pass.engine).moments;
  data::reduce_leaves(
      pass,
      {data::sum_of(pass.engine, result.sums_.size()), 4 + result.columns_ / 4,
       [&](const Rows& rows) { return kernels::moments_bytes(rows, shape.features); },
       [&](const Rows& leaf, std::size_t, double* partial, void* scratch) {
         moments(leaf, partial, scratch);
       }},
      result.sums_.data());
  return result;
}

Moments Moments::exact(const data::Pass& pass, const kernels::Basis& basis) {
  const std::size_t terms = pass.source.shape().features * basis.degree;
  Moments result(terms + pass.source.shape().targets, true);
  const auto moments = pass.source.kernels(pass.engine).exact_moments;
  data::reduce_leaves(pass,
                      {{result.sums_.size(), add_exactly},
                       4 * result.columns_ * basis.degree,
                       [&](const Rows& rows) { return kernels::moments_bytes(rows, terms); },
                       [&](const Rows& leaf, std::size_t, double* partial, void* scratch) {
                         moments(leaf, basis, partial, scratch);
                       }},
                      result.sums_.data());
  return result;
}

void Moments::operator+=(const Moments& other) {
  add_exactly(sums_.data(), other.sums_.data(), sums_.size());
}

Moments Moments::recast(std::span<const Recast> columns, double weight_factor) const {
  // Mixes value(0), value(1), … as entry `index` of the new u mixes the entries of the old one.
  const auto mixed = [&](std::size_t index, const auto& value) {
    if (index == 0) {
      return value(0);
    }
    const auto& [first, mix] = columns[index - 1];
    DoubleDouble total = mix[0] * value(0);
    for (std::size_t at = 1; at < mix.size(); ++at) {
      total = total + mix[at] * value(first + at);
    }
    return total;
  };
  Moments result(columns_, true);
  double* out = result.sums_.data();
  std::vector<DoubleDouble> row(columns_ + 1);
  for (std::size_t i = 0; i <= columns_; ++i) {
    for (std::size_t j = 0; j <= columns_; ++j) {
      row[j] = mixed(i, [&](std::size_t k) { return sum(std::max(j, k), std::min(j, k)); });
    }
    for (std::size_t j = 0; j <= i; ++j) {
      const DoubleDouble entry =
          mixed(j, [&](std::size_t k) { return row[k]; }) * DoubleDouble{weight_factor, 0};
      *out++ = entry.high;
      *out++ = entry.low;
    }
  }
  return result;
}

bool Moments::finite() const {
  // The margin leaves room for the products that a solver takes.
  return std::all_of(sums_.begin(), sums_.end(), [](double sum) { return std::abs(sum) < 1e120; });
}

Covariance::Covariance(const Moments& moments, bool centred)
    : exact_(moments.is_exact()), centred_(centred) {
  const DoubleDouble share = DoubleDouble{1, 0} / moments.sum(0, 0);
  entries_.reserve(moments.columns() * (moments.columns() + 1) / 2);
  for (std::size_t i = 0; i < moments.columns(); ++i) {
    means_.push_back(moments.sum(i + 1, 0) * share);
    mean_squares_.push_back(moments.sum(i + 1, i + 1) * share);
    for (std::size_t j = 0; j <= i; ++j) {
      entries_.push_back(moments.sum(i + 1, j + 1) * share - offset(i) * offset(j));
    }
  }
}

double Covariance::deviation(std::size_t column) const {
  const double variance = (mean_squares_[column] - means_[column] * means_[column]).high;
  const double rounding = (exact_ ? 0x1p-98 : 0x1p-50) * mean_square(column);
  return variance > rounding ? std::sqrt(variance) : 0;
}

void Covariance::clear_column(std::size_t column) {
  means_[column] = {0, 0};
  mean_squares_[column] = {0, 0};
  for (std::size_t other = 0; other < means_.size(); ++other) {
    const std::size_t row = std::max(column, other);
    entries_[row * (row + 1) / 2 + std::min(column, other)] = {0, 0};
  }
}

DoubleDouble Covariance::quadratic(const std::vector<DoubleDouble>& v) const {
  DoubleDouble total{0, 0};
  for (std::size_t i = 0; i < v.size(); ++i) {
    DoubleDouble before{0, 0};
    for (std::size_t j = 0; j < i; ++j) {
      before = before + (*this)(i, j) * v[j];
    }
    total = total + v[i] * (before + before + (*this)(i, i) * v[i]);
  }
  return total;
}

}  // namespace isograd::regression
