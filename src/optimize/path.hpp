#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "optimize/problem.hpp"

namespace isograd::optimize {

struct PathSample {
  std::vector<double> point = {};
  double value = std::numeric_limits<double>::infinity();
  // An estimated bound on the absolute error of `value`.
  double error = 0;

  bool is_finite() const { return std::isfinite(value) && std::isfinite(error); }
  double get_lower_bound() const { return value - error; }
  double get_upper_bound() const { return value + error; }
};

// A curve in the domain of a function, parameterized by one variable: the position.
class Path {
 public:
  // `scales` holds the magnitude of each variable, and must outlive the path.
  static Path make_line(Problem& problem, std::span<const double> scales,
                        std::span<const double> direction);

  // For each value of variable `index`, the local minimum over the others, found in at most
  // `max_steps` steps.
  static Path make_profile(Problem& problem, std::span<const double> scales, std::size_t index,
                           std::uint64_t max_steps);

  std::size_t get_index() const { return index_; }
  double get_position(const PathSample& sample) const { return sample.point[index_]; }

  // A line evaluates `point` itself, and a profile starts its minimization there.
  PathSample sample_at(std::span<const double> point) const;
  PathSample move_to(const PathSample& from, double position) const;
  // A profile's minimization ends early once the value is below `target_value`.
  PathSample sample_midpoint(const PathSample& first, const PathSample& second,
                             double target_value) const;

 private:
  Path(Problem& problem, std::span<const double> scales, std::size_t index);

  PathSample evaluate(std::vector<double> point) const;
  std::vector<double> minimize_other_variables(std::vector<double> point,
                                               double target_value) const;
  double estimate_error(const PathSample& sample) const;

  Problem& problem_;
  std::span<const double> scales_;
  std::size_t index_;
  // The change of the point for each unit of position.
  std::vector<double> direction_;
  // Only a profile has it.
  std::optional<std::uint64_t> max_steps_;
};

}  // namespace isograd::optimize
