#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include <isograd/derivative.hpp>

#include "runtime/scratch.hpp"

namespace isograd::differences {

// One thread's copy of a point, for evaluating a function with one or two coordinates moved.
class MovingPoint {
 public:
  MovingPoint(const Function& function, std::span<const double> point)
      : function_(function),
        memory_(point.size_bytes()),
        point_(memory_.as<double>(), point.size()) {
    std::ranges::copy(point, point_.begin());
  }

  std::size_t evaluations() const { return evaluations_; }

  double at(std::size_t variable, double x) {
    const double home = std::exchange(point_[variable], x);
    const double value = function_(point_);
    point_[variable] = home;
    ++evaluations_;
    return value;
  }

  double at(std::size_t first, double x, std::size_t second, double y) {
    const double home = std::exchange(point_[first], x);
    const double value = at(second, y);
    point_[first] = home;
    return value;
  }

  // The function of one variable, with the others held.
  auto along(std::size_t variable) {
    return [this, variable](double x) { return at(variable, x); };
  }

 private:
  const Function& function_;
  runtime::Scratch memory_;
  std::span<double> point_;
  std::size_t evaluations_ = 0;
};

}  // namespace isograd::differences
