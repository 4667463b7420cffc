#include "regression/curve/point_generator.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace isograd::regression::curve {
namespace {

enum class Role {
  location,
  width,
  rate,
  squared_width,
  squared_rate,
  dimensionless,
  target,
  slope,
  any
};

// A role is listed in proportion to its probability.
constexpr std::array roles{
    Role::location,      Role::location,      Role::location,     Role::location, Role::width,
    Role::width,         Role::width,         Role::rate,         Role::rate,     Role::rate,
    Role::dimensionless, Role::dimensionless, Role::target,       Role::target,   Role::slope,
    Role::slope,         Role::squared_width, Role::squared_rate, Role::any};

}  // namespace

PointGenerator::PointGenerator(const RowSample& sample, const Point& start)
    : sample_(sample), start_(start) {
  for (std::size_t column = 0; column < sample.get_feature_count(); ++column) {
    const auto [low, high] = std::ranges::minmax(sample.get_column(column));
    if (low < high) {
      features_.push_back({column, low, high - low});
    }
  }
  if (features_.empty()) {
    features_.push_back({0, 0, 1});
  }
  const std::span<const double> targets = sample.get_column(sample.get_feature_count());
  target_range_ = std::ranges::max(targets) - std::ranges::min(targets);
  for (const double target : targets) {
    target_mean_ += target / static_cast<double>(sample.get_row_count());
  }
}

double PointGenerator::draw_uniform() {
  return static_cast<double>(data::hash(0, counter_++) >> 11) * 0x1p-53;
}

double PointGenerator::draw_log_uniform(int min_exponent, int max_exponent) {
  const int exponent = min_exponent + static_cast<int>(draw_index(max_exponent - min_exponent));
  return std::ldexp(1 + draw_uniform(), exponent);
}

// Near a row. Half of the draws favor rows whose target is far from the mean, as at a peak.
double PointGenerator::draw_location(const Feature& feature) {
  const std::span<const double> targets = sample_.get_column(sample_.get_feature_count());
  std::size_t row = draw_index(targets.size());
  for (std::size_t rivals = draw_index(2) * draw_index(targets.size()); rivals > 0; --rivals) {
    const std::size_t rival = draw_index(targets.size());
    if (std::abs(targets[rival] - target_mean_) > std::abs(targets[row] - target_mean_)) {
      row = rival;
    }
  }
  const std::span<const double> values = sample_.get_column(feature.column);
  const double neighbor = values[row + 1 < values.size() ? row + 1 : row - (row > 0 ? 1 : 0)];
  return values[row] + (neighbor - values[row]) * draw_uniform() / 2;
}

double PointGenerator::draw_unbounded_value(std::size_t parameter) {
  const Feature& feature = features_[draw_index(features_.size())];
  const double sign = (draw_index(4) == 0) != (start_[parameter] < 0) ? -1 : 1;
  const double width = feature.range * draw_log_uniform(-7, 1);
  switch (roles[draw_index(roles.size())]) {
    case Role::location:
      return (draw_index(8) == 0 ? -1 : 1) * draw_location(feature);
    case Role::width:
      return sign * width;
    case Role::rate:
      return sign / width;
    case Role::squared_width:
      return sign * width * width;
    case Role::squared_rate:
      return sign / width / width;
    case Role::dimensionless:
      return sign * draw_log_uniform(-2, 3);
    case Role::target:
      return sample_.get_column(sample_.get_feature_count())[draw_index(sample_.get_row_count())];
    case Role::slope:
      return sign * target_range_ / feature.range * draw_log_uniform(-2, 3);
    case Role::any:
      break;
  }
  return sign * draw_log_uniform(-12, 12) *
         (start_[parameter] == 0 ? 1 : std::abs(start_[parameter]));
}

double PointGenerator::draw_value(std::size_t parameter) {
  const Problem& problem = sample_.get_problem();
  const double value = draw_unbounded_value(parameter);
  const double lower = problem.lower()[parameter];
  const double upper = problem.upper()[parameter];
  if (std::isfinite(value) && value >= lower && value <= upper) {
    return value;
  }
  // Uniform between two bounds, and otherwise as far inside the one bound as it was from zero.
  const double inside = std::isfinite(upper - lower) ? lower + (upper - lower) * draw_uniform()
                        : value < lower              ? lower + std::abs(value)
                                                     : upper - std::abs(value);
  return std::isfinite(inside) ? problem.clamp(parameter, inside) : start_[parameter];
}

double PointGenerator::perturb_value(std::size_t parameter, double value) {
  const Feature& feature = features_[draw_index(features_.size())];
  if (value >= feature.low && value <= feature.low + feature.range && draw_index(3) == 0) {
    return sample_.get_problem().clamp(parameter, draw_location(feature));
  }
  const double scale = draw_index(2) == 0 ? feature.range : value;
  const double sign = draw_index(2) == 0 ? -1 : 1;
  const double moved = value + sign * scale * draw_log_uniform(-9, -2);
  return std::isfinite(moved) ? sample_.get_problem().clamp(parameter, moved) : value;
}

}  // namespace isograd::regression::curve
