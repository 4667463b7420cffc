#include "regression/curve/projection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "regression/cholesky.hpp"

namespace isograd::regression::curve {
namespace {

enum class ProbeResult { affine, nonlinear, no_effect };

// Compares the predictions at the midpoint of two random points, which differ only in `parameters`,
// with the mean of theirs.
ProbeResult probe_midpoint(const RowSample& sample, PointGenerator& generator,
                           const Indices& parameters) {
  constexpr double tolerance = 1e-11;
  Point first(sample.get_problem().size());
  for (std::size_t index = 0; index < first.size(); ++index) {
    first[index] = generator.draw_value(index);
  }
  Point second = first;
  Point middle = first;
  for (const std::size_t index : parameters) {
    second[index] = generator.draw_value(index);
    middle[index] = std::midpoint(first[index], second[index]);
  }
  const std::vector<double> at_first = sample.predict(first);
  const std::vector<double> at_second = sample.predict(second);
  const std::vector<double> at_middle = sample.predict(middle);
  double max_magnitude = 0;
  double max_change = 0;
  double max_error = 0;
  for (std::size_t row = 0; row < at_first.size(); ++row) {
    if (std::isnan(at_first[row]) != std::isnan(at_second[row])) {
      return ProbeResult::nonlinear;
    }
    max_magnitude = std::max({max_magnitude, std::abs(at_first[row]), std::abs(at_second[row])});
    max_change = std::max(max_change, std::abs(at_first[row] - at_second[row]));
    max_error =
        std::max(max_error, std::abs(at_first[row] / 2 + at_second[row] / 2 - at_middle[row]));
  }
  const double noise = tolerance * max_magnitude + 0x1p-1000;
  return max_error > noise    ? ProbeResult::nonlinear
         : max_change > noise ? ProbeResult::affine
                              : ProbeResult::no_effect;
}

// `parameters` ends with the one in question. A larger term can hide its curvature, so half of the
// probes move it alone.
bool is_jointly_linear(const RowSample& sample, PointGenerator& generator,
                       const Indices& parameters) {
  constexpr int required_probe_count = 12;
  constexpr int max_probe_count = 128;
  int affine_count = 0;
  for (int probe = 0; probe < max_probe_count && affine_count < required_probe_count; ++probe) {
    const ProbeResult result = probe_midpoint(
        sample, generator, affine_count % 2 == 0 ? Indices{parameters.back()} : parameters);
    if (result == ProbeResult::nonlinear) {
      return false;
    }
    affine_count += result == ProbeResult::affine ? 1 : 0;
  }
  return affine_count == required_probe_count;
}

}  // namespace

Indices find_linear_parameters(const RowSample& sample, PointGenerator& generator) {
  const Problem& problem = sample.get_problem();
  Indices linear;
  for (std::size_t index = 0; index < problem.size(); ++index) {
    linear.push_back(index);
    if (problem.is_fixed(index) || !is_jointly_linear(sample, generator, linear)) {
      linear.pop_back();
    }
  }
  return linear;
}

Point solve_linear_parameters(const Problem& problem, Point point, const Indices& linear) {
  // Of a column's squared norm: a smaller pivot would give huge terms that cancel.
  constexpr double min_relative_pivot = 1e-16;
  constexpr double min_squared_norm = 1e-260;
  if (linear.empty()) {
    return point;
  }
  // With the linear terms at zero, a difference of any length gives one term without cancellation.
  std::vector<Stencil> stencils;
  for (const std::size_t index : linear) {
    point[index] = problem.clamp(index, 0);
    const double length = std::max(1 / problem.units().target, std::abs(point[index]));
    const double direction = point[index] == problem.upper()[index] ? -1 : 1;
    const double node = problem.clamp(index, point[index] + direction * length);
    stencils.push_back({index, node - point[index], false, 1, {node}, {1}});
  }
  const Covariance products = problem.products(point, stencils);

  Cholesky<DoubleDouble> factors;
  Indices columns;
  std::vector<DoubleDouble> right_side;
  for (std::size_t column = 0; column < linear.size(); ++column) {
    std::vector<DoubleDouble> entries;
    for (const std::size_t other : columns) {
      entries.push_back(products(column, other));
    }
    const DoubleDouble diagonal = products(column, column);
    auto candidate = factors.candidate(std::move(entries), diagonal);
    if (candidate.pivot.high > std::max(min_relative_pivot * diagonal.high, min_squared_norm)) {
      factors.accept(std::move(candidate));
      columns.push_back(column);
      right_side.push_back(products(linear.size(), column));
    }
  }

  const std::vector<DoubleDouble> solution = factors.solve(std::move(right_side));
  Indices unconstrained = linear;
  for (std::size_t position = 0; position < columns.size(); ++position) {
    const Stencil& stencil = stencils[columns[position]];
    const std::size_t index = stencil.parameter;
    const double value = point[index] + solution[position].high * stencil.unit;
    if (std::isfinite(value)) {
      point[index] = problem.clamp(index, value);
    }
    if (point[index] != value) {
      std::erase(unconstrained, index);
    }
  }
  return unconstrained == linear
             ? point
             : solve_linear_parameters(problem, std::move(point), unconstrained);
}

}  // namespace isograd::regression::curve
