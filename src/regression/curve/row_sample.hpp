#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "regression/curve/problem.hpp"

namespace isograd::regression::curve {

// A sample of a problem's rows of positive weight, copied to memory and sorted by the
// first feature. It is the same on every rank, and its passes need no communication.
class RowSample {
 public:
  static constexpr std::size_t max_row_count = 512;

  static std::unique_ptr<const RowSample> draw(const Problem& problem);

  // `values` holds the columns one after another.
  RowSample(const Problem& problem, const Shape& shape, std::vector<double> values);
  RowSample(const RowSample&) = delete;
  RowSample& operator=(const RowSample&) = delete;

  const Problem& get_problem() const { return problem_; }
  std::size_t get_row_count() const { return source_.shape().rows; }
  std::size_t get_feature_count() const { return source_.shape().features; }

  // The features come first, then the target.
  std::span<const double> get_column(std::size_t index) const {
    return std::span(values_).subspan(index * get_row_count(), get_row_count());
  }

  std::vector<double> predict(const Point& point) const { return predict(point, values_.data()); }

  // For a curve of one feature: a value of it, between two rows, at which the curve is unbounded.
  std::optional<double> find_pole(const Point& point) const;

  // For a curve of one feature: its total variation over that of its values at the rows. It is 1
  // for a monotonic curve, and large for a frequency that the rows alias.
  double compute_oscillation(const Point& point) const;

 private:
  std::vector<double> predict(const Point& point, const double* features) const;

  std::vector<double> values_;
  data::MemorySource source_;
  Problem problem_;
};

}  // namespace isograd::regression::curve
