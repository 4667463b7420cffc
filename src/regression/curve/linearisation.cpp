#include "regression/curve/linearisation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "derivative/step.hpp"

namespace isograd::regression::curve {
namespace {

using differences::epsilon;
using differences::infinity;
using differences::not_a_number;

Covariance measure(const Problem& problem, const Point& point, std::span<const Spacing> spacings,
                   std::uint64_t order, std::vector<double>& units) {
  std::vector<Stencil> stencils;
  for (std::size_t index = 0; index < point.size(); ++index) {
    stencils.push_back(fitting_stencil(problem, index, point[index], spacings[index], order));
    units.push_back(stencils.back().unit);
  }
  return problem.products(point, stencils);
}

bool contains(const Indices& indices, std::size_t index) {
  return std::ranges::find(indices, index) != indices.end();
}

}  // namespace

Linearisation::Linearisation(const Problem& problem, Point point, std::span<const Spacing> spacings,
                             std::uint64_t order)
    : problem_(&problem),
      point_(std::move(point)),
      products_(measure(problem, point_, spacings, order, units_)) {
  for (std::size_t column = 0; column <= size(); ++column) {
    finite_ = finite_ && std::isfinite(length(column));
  }
  if (!finite_) {
    reach_ = not_a_number;
    return;
  }
  std::vector<double> errors;
  for (const Spacing& spacing : spacings) {
    errors.push_back(column_error(problem, spacing, order));
  }
  classify(errors);
  measure_noise(spacings);
  const Vector pulls = entries(size(), basis_);
  reach_ = std::sqrt(std::abs(dot(pulls.data(), factors_.solve(pulls).data(), rank()).high));
}

double Linearisation::length(std::size_t parameter) const {
  return std::sqrt(products_(parameter, parameter).high);
}

Linearisation::Vector Linearisation::entries(std::size_t parameter, const Indices& against) const {
  Vector result;
  for (const std::size_t other : against) {
    result.push_back(products_(parameter, other));
  }
  return result;
}

void Linearisation::classify(std::span<const double> errors) {
  // Below this, the low halves of the products underflow.
  constexpr double least_length = 1e-130;
  for (std::size_t index = 0; index < size(); ++index) {
    const double downhill = pull(index).high;
    if (problem_->is_fixed(index) || (downhill < 0 && point_[index] == problem_->lower()[index]) ||
        (downhill > 0 && point_[index] == problem_->upper()[index])) {
      held_.push_back(index);
    } else if (length(index) < least_length || errors[index] > useless_error) {
      flat_.push_back(index);
    } else {
      admit(index, errors);
    }
  }
  std::ranges::sort(entangled_);
  entangled_.erase(std::unique(entangled_.begin(), entangled_.end()), entangled_.end());
}

// A column counts if what is new in it stands clear of its own error and of the errors of the mix
// of earlier columns that comes nearest to it.
void Linearisation::admit(std::size_t parameter, std::span<const double> errors) {
  const auto error_of = [&](std::size_t column) {
    // A larger error is that of a kink in a few rows, which blurs no dependence.
    return std::clamp(errors[column], 16 * epsilon, 1e-4) * length(column);
  };
  auto candidate = factors_.candidate(entries(parameter, basis_), products_(parameter, parameter));
  const Vector mix = factors_.backward(candidate.row);
  double blur = error_of(parameter);
  for (std::size_t at = 0; at < rank(); ++at) {
    blur += std::abs(mix[at].high) * error_of(basis_[at]);
  }
  const double novelty = std::sqrt(std::max(candidate.pivot.high, 0.0));
  if (novelty > 8 * blur) {
    offset_error_ = std::max(offset_error_, blur / novelty);
    factors_.accept(std::move(candidate));
    basis_.push_back(parameter);
    return;
  }
  entangled_.push_back(parameter);
  for (std::size_t at = 0; at < rank(); ++at) {
    if (std::abs(mix[at].high) * length(basis_[at]) > 64 * blur + 1e-6 * length(parameter)) {
      entangled_.push_back(basis_[at]);
    }
  }
}

// From the rounding of the targets, of the parameters, and whatever the differences have seen.
void Linearisation::measure_noise(std::span<const Spacing> spacings) {
  noise_ = rounding_error_ = epsilon * problem_->target_size();
  for (const std::size_t index : basis_) {
    const Spacing& spacing = spacings[index];
    rounding_error_ = std::max(rounding_error_, epsilon * std::abs(point_[index]) * slope(index));
    noise_ = std::max({noise_, rounding_error_,
                       spacing.error < useless_error ? spacing.error * spacing.effect : 0});
  }
  // More than a float's rounding is no excuse for stopping.
  noise_ = std::min(noise_, 1e-6 * problem_->target_size());
}

bool Linearisation::responds_to(std::size_t parameter) const {
  return finite_ && !contains(flat_, parameter);
}

double Linearisation::gradient_norm() const {
  double norm = 0;
  for (std::size_t index = 0; index < size(); ++index) {
    norm = norm_of(norm, contains(held_, index) ? 0 : 2 * pull(index).high / units_[index]);
  }
  return finite_ ? problem_->in_data_units(norm) : not_a_number;
}

double Linearisation::offset() const {
  return reach_ == 0 ? 0 : reach_ / length(size());
}

double Linearisation::resolution() const {
  return 16 * epsilon * loss() + 2 * noise_ * length(size());
}

double Linearisation::least_damping(std::span<const double> scales) const {
  double least = 1;
  for (std::size_t at = 0; at < rank(); ++at) {
    const double scale = scales[basis_[at]] * units_[basis_[at]];
    least = std::min(least, factors_.pivot(at).high / scale / scale);
  }
  return least;
}

// A parameter that would cross a bound stops on it, and the others are solved for again.
Point Linearisation::bounded_step(Indices moving, std::span<const double> ridge,
                                  double share) const {
  Point to = point_;
  Vector pulls;
  for (std::size_t index = 0; index < size(); ++index) {
    pulls.push_back(pull(index) * widened(share));
  }
  while (true) {
    Cholesky<DoubleDouble> factors;
    Indices columns;
    Vector right;
    for (const std::size_t index : moving) {
      auto candidate = factors.candidate(entries(index, columns),
                                         products_(index, index) + widened(ridge[index]));
      to[index] = point_[index];
      if (candidate.pivot.high > 0 && candidate.pivot.high < infinity) {
        factors.accept(std::move(candidate));
        columns.push_back(index);
        right.push_back(pulls[index]);
      }
    }
    const Vector step = factors.solve(right);
    // The share of the step after which it meets its first bound.
    double nearest = infinity;
    std::size_t stopped = 0;
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const std::size_t index = columns[at];
      const double move = step[at].high * units_[index];
      const double wanted = std::isfinite(point_[index] + move) ? point_[index] + move : to[index];
      to[index] = problem_->clamp(index, wanted);
      if (to[index] != wanted && (to[index] - point_[index]) / move < nearest) {
        nearest = (to[index] - point_[index]) / move;
        stopped = index;
      }
    }
    if (nearest == infinity) {
      return to;
    }
    std::erase(moving, stopped);
    const DoubleDouble taken = widened((to[stopped] - point_[stopped]) / units_[stopped]);
    for (const std::size_t index : moving) {
      pulls[index] = pulls[index] - products_(index, stopped) * taken;
    }
  }
}

Point Linearisation::newton(double share) const {
  return bounded_step(basis_, std::vector<double>(size()), share);
}

Point Linearisation::damped(double damping, std::span<const double> scales) const {
  Indices moving;
  std::vector<double> ridge;
  for (std::size_t index = 0; index < size(); ++index) {
    const double scale = scales[index] * units_[index];
    ridge.push_back(damping * scale * scale);
    if (!contains(held_, index) && !contains(flat_, index)) {
      moving.push_back(index);
    }
  }
  return bounded_step(std::move(moving), ridge, 1);
}

std::vector<double> Linearisation::compute_direction(std::size_t direction) const {
  Vector unit(direction + 1);
  unit.back() = widened(1 / std::sqrt(factors_.pivot(direction).high));
  const Vector step = factors_.backward(std::move(unit));
  std::vector<double> change(size());
  for (std::size_t at = 0; at < step.size(); ++at) {
    change[basis_[at]] = step[at].high * units_[basis_[at]];
  }
  return change;
}

double Linearisation::compute_directional_derivative(std::span<const double> direction) const {
  DoubleDouble sum{0, 0};
  for (std::size_t index = 0; index < size(); ++index) {
    sum = sum + pull(index) * widened(direction[index] / units_[index]);
  }
  return -2 * sum.high;
}

double Linearisation::promise(const Point& to) const {
  Vector mix;
  for (std::size_t index = 0; index < size(); ++index) {
    mix.push_back(widened((point_[index] - to[index]) / units_[index]));
  }
  mix.push_back(widened(1.0));
  return (products_(size(), size()) - products_.quadratic(mix)).high;
}

void Linearisation::estimate_errors(double variance, CurveResult& result) const {
  result.standard_errors.assign(size(), not_a_number);
  result.covariance.assign(size() * size(), not_a_number);
  for (std::size_t at = 0; at < rank(); ++at) {
    const std::size_t row = basis_[at];
    if (contains(entangled_, row)) {
      continue;
    }
    Vector unit(rank());
    unit[at] = widened(variance);
    const Vector inverse = factors_.solve(std::move(unit));
    result.standard_errors[row] = std::sqrt(inverse[at].high) * units_[row];
    for (std::size_t other = 0; other <= at; ++other) {
      const std::size_t column = basis_[other];
      if (!contains(entangled_, column)) {
        result.covariance[row * size() + column] = result.covariance[column * size() + row] =
            inverse[other].high * units_[row] * units_[column];
      }
    }
  }
}

}  // namespace isograd::regression::curve
