#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "regression/curve/row_sample.hpp"

namespace isograd::regression::curve {

// Pseudo-random parameter values within the bounds, scaled to the data. The model does not say what
// a parameter means, so each draw assumes one role: a location, width or rate along a feature, a
// value or slope of the target, or a dimensionless number. It uses no transcendental function, so
// the sequence is the same on every machine.
class PointGenerator {
 public:
  // Both must outlive it.
  PointGenerator(const RowSample& sample, const Point& start);

  // Uniform in [0, count).
  std::size_t draw_index(std::size_t count) { return data::hash(0, counter_++) % count; }

  double draw_value(std::size_t parameter);

  // A value near `value` or, if that could be a location, perhaps another location.
  double perturb_value(std::size_t parameter, double value);

 private:
  struct Feature {
    std::size_t column;
    double low;
    double range;
  };

  double draw_uniform();
  double draw_log_uniform(int min_exponent, int max_exponent);
  double draw_location(const Feature& feature);
  double draw_unbounded_value(std::size_t parameter);

  const RowSample& sample_;
  const Point& start_;
  // Those that are not constant.
  std::vector<Feature> features_;
  double target_mean_ = 0;
  double target_range_ = 0;
  std::uint64_t counter_ = 0;
};

}  // namespace isograd::regression::curve
