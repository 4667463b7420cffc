#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/pass.hpp"
#include "regression/basis.hpp"

namespace isograd::regression {

// The most terms and targets whose moments are formed: their triangle then takes 17 MB.
inline constexpr std::size_t max_moment_columns = 2048;

// Σ w·u·uᵀ for u = (1, terms, targets), read through a frame that is near the data's centre.
// Moments in one frame merge by addition. Below, columns count the terms and then the targets.
class Moments {
 public:
  // In double, with the source's features as the terms.
  static Moments of(const data::Pass& pass);

  // In double-double, with the basis's terms.
  static Moments exact(const data::Pass& pass, const kernels::Basis& basis);

  // Both are exact.
  void operator+=(const Moments& other);

  // A column as a mix of the constant and the present columns from `first` on.
  struct Recast {
    std::size_t first;
    Mix mix;
  };

  // The exact moments of such columns, with every weight times `weight_factor`.
  Moments recast(std::span<const Recast> columns, double weight_factor) const;

  bool is_exact() const { return exact_; }
  bool finite() const;
  std::size_t columns() const { return columns_; }

  // Σ w·u_i·u_j with j ≤ i, where 0 stands for the constant and column c is c + 1.
  DoubleDouble sum(std::size_t i, std::size_t j) const {
    const std::size_t at = i * (i + 1) / 2 + j;
    return exact_ ? DoubleDouble{sums_[2 * at], sums_[2 * at + 1]} : DoubleDouble{sums_[at], 0};
  }

 private:
  Moments(std::size_t columns, bool exact);

  std::size_t columns_;
  bool exact_;
  std::vector<double> sums_;
};

// Mean products about the means or, for a model with no intercept, about zero.
class Covariance {
 public:
  Covariance(const Moments& moments, bool centred);

  bool is_exact() const { return exact_; }

  DoubleDouble operator()(std::size_t i, std::size_t j) const {
    return i >= j ? entries_[i * (i + 1) / 2 + j] : entries_[j * (j + 1) / 2 + i];
  }

  // What the column is taken about: its mean, or zero.
  DoubleDouble offset(std::size_t column) const {
    return centred_ ? means_[column] : DoubleDouble{0, 0};
  }

  double mean(std::size_t column) const { return means_[column].high; }
  // About the frame's centre, which is what the rounding errors are relative to.
  double mean_square(std::size_t column) const { return mean_squares_[column].high; }
  double deviation(std::size_t column) const;

  // Makes the column one of zeros.
  void clear_column(std::size_t column);

  // vᵀ·C·v over the first v.size() columns.
  DoubleDouble quadratic(const std::vector<DoubleDouble>& v) const;

 private:
  bool exact_;
  bool centred_;
  std::vector<DoubleDouble> means_;
  std::vector<DoubleDouble> mean_squares_;
  std::vector<DoubleDouble> entries_;
};

}  // namespace isograd::regression
