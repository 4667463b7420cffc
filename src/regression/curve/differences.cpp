#include "regression/curve/differences.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <isograd/error.hpp>

#include "derivative/step.hpp"

namespace isograd::regression::curve {
namespace {

using differences::balanced_step;
using differences::epsilon;
using differences::infinity;

// The power of two at or below |value|, or 1 for zero.
double magnitude(double value) {
  return value == 0 ? 1 : std::ldexp(1.0, std::max(std::ilogb(value), -960));
}

// Some units in the last place, so that rounding keeps the nodes apart.
double least_step(double value) {
  return value == 0 ? 0x1p-1000 : 16 * epsilon * magnitude(value);
}

// The length of the first of two columns, and their distance as a share of it.
struct Comparison {
  double length;
  double distance;
};

Comparison compare(const Problem& problem, const Point& point, const Stencil& first,
                   const Stencil& second) {
  const Covariance products = problem.products(point, std::array{first, second});
  const DoubleDouble ratio{first.unit / second.unit, 0};
  const double length = std::sqrt(products(0, 0).high);
  const double distance = std::sqrt(std::abs(products.quadratic({{1, 0}, -ratio}).high));
  return {length, distance == 0 ? 0 : distance / length};
}

class StepSearch {
 public:
  StepSearch(const Problem& problem, const Point& point, std::size_t parameter, std::uint64_t order)
      : problem_(problem), point_(point), parameter_(parameter), order_(order) {}

  Spacing run() {
    const double value = point_[parameter_];
    const bool finest = order_ == finest_order;
    const double usual = usual_step(value) * (finest ? 0x1p9 : 1);
    const double good_enough = finest ? 1e-13 : 1e-8;
    best_ = measure(usual);
    // Far from a useful step the error shows no way to go, so look further and further each way.
    for (const int exponent : {7, 14, 21, 28, 36, 44, 54, 64, 80, 96, 112, 128}) {
      if (best_.error > useless_error / 8 && (exponent <= 64 || value == 0) &&
          !improves(std::ldexp(usual, -exponent), useless_error / 8)) {
        improves(std::ldexp(usual, exponent), useless_error / 8);
      }
    }
    if (best_.error > useless_error) {
      improves(usual_step(0), useless_error);
    }
    if (best_.step > usual && is_locally_constant()) {
      return {usual, 0, infinity, 0};
    }
    const double stride = finest ? 4 : 8;
    for (const double factor : {1 / stride, stride}) {
      const double from = best_.step;
      while (best_.error > good_enough && best_.error <= useless_error &&
             improves(best_.step * factor, 0.75 * best_.error)) {
      }
      if (best_.step != from) {
        break;
      }
    }
    return best_;
  }

 private:
  // Truncation and rounding both show as a difference from the column at a slightly shorter step.
  // Its ratio is no power of two, at which the two could round alike.
  Spacing measure(double step) const {
    const double value = point_[parameter_];
    for (const double side : {0.0, 1.0, -1.0}) {
      const Stencil column = stencil(problem_, parameter_, value, {step, side}, order_);
      const auto [effect, error] =
          compare(problem_, point_, column,
                  stencil(problem_, parameter_, value, {0.7 * column.unit, side}, order_));
      if (std::isfinite(effect) && !std::isnan(error)) {
        return {column.unit, side, effect > 0 ? std::max(error, epsilon) : infinity, effect};
      }
    }
    return {step, 0, infinity, 0};
  }

  // A long step can reach from a plateau to a slope beyond it. A step that should change even a
  // float's predictions then changes nothing.
  bool is_locally_constant() const {
    const double step = best_.step * 1e-4 * problem_.target_size() / best_.effect;
    return step < best_.step && step >= least_step(point_[parameter_]) && measure(step).effect == 0;
  }

  bool improves(double step, double wanted_error) {
    if (step < least_step(point_[parameter_]) || !std::isfinite(step)) {
      return false;
    }
    const Spacing candidate = measure(step);
    const bool better = candidate.error <= wanted_error;
    best_ = better ? candidate : best_;
    return better;
  }

  const Problem& problem_;
  const Point& point_;
  std::size_t parameter_;
  std::uint64_t order_;
  Spacing best_;
};

void check_jacobian(const Problem& problem, const Point& point, std::size_t parameter,
                    const Spacing& spacing, std::uint64_t order) {
  const Stencil numerical = stencil(problem, parameter, point[parameter], spacing, order);
  const double distance =
      compare(problem, point, numerical, {parameter, numerical.unit, true}).distance;
  // At a kink a central difference takes the middle, and either side's slope is right too.
  const auto is_smooth = [&] {
    const Stencil one_sided =
        stencil(problem, parameter, point[parameter], {spacing.step, 1}, order);
    return compare(problem, point, numerical, one_sided).distance < distance / 4;
  };
  if (distance > 1e-4 + 100 * spacing.error && is_smooth()) {
    throw ArgumentError("the Jacobian's column for " + problem.name(parameter) +
                        " is not the derivative of the predictions; correct it, or leave the "
                        "Jacobian out");
  }
}

}  // namespace

double usual_step(double value) {
  return magnitude(value) * balanced_step(epsilon, 3);
}

Stencil stencil(const Problem& problem, std::size_t parameter, double value, const Spacing& spacing,
                std::uint64_t order) {
  const auto count = static_cast<double>(order);
  const double above = spacing.side < 0 ? 0 : problem.upper()[parameter] - value;
  const double below = spacing.side > 0 ? 0 : value - problem.lower()[parameter];
  const double room = std::max(above, below) / count;
  if (room < least_step(value) / 8) {
    return {parameter, spacing.step};
  }
  const double shrink = order == forward_order ? balanced_step(std::min(spacing.error, 1.0), 4) : 1;
  const double step = std::min(room, std::max(spacing.step * shrink, least_step(value) / 2));
  const bool central = order != forward_order && std::min(above, below) >= step * count / 2;

  Stencil result{parameter, step / shrink, false, order};
  std::array<double, max_nodes> offsets{};
  for (std::size_t node = 0; node < order; ++node) {
    const std::size_t distance = central ? node / 2 + 1 : node + 1;
    const bool upwards = central ? node % 2 == 0 : above >= below;
    result.nodes[node] =
        problem.clamp(parameter, value + static_cast<double>(distance) * (upwards ? step : -step));
    // The offset that rounding really gave.
    offsets[node] = result.nodes[node] - value;
  }
  // Lagrange's weights: (1/o_k)·Π o_m/(o_m − o_k) over the other nodes m.
  for (std::size_t node = 0; node < order; ++node) {
    result.weights[node] = result.unit / offsets[node];
    for (std::size_t other = 0; other < order; ++other) {
      result.weights[node] *= other == node ? 1 : offsets[other] / (offsets[other] - offsets[node]);
    }
  }
  return result;
}

Stencil fitting_stencil(const Problem& problem, std::size_t parameter, double value,
                        const Spacing& spacing, std::uint64_t order) {
  return problem.curve().jacobian ? Stencil{parameter, spacing.step, !problem.is_fixed(parameter)}
                                  : stencil(problem, parameter, value, spacing, order);
}

Spacing calibrate(const Problem& problem, const Point& point, std::size_t parameter,
                  std::uint64_t order) {
  if (problem.is_fixed(parameter)) {
    return {.error = 1};
  }
  return StepSearch(problem, point, parameter, std::max(order, central_order)).run();
}

std::vector<Spacing> calibrate_all(const Problem& problem, const Point& point,
                                   std::uint64_t order) {
  std::vector<Spacing> spacings;
  for (std::size_t parameter = 0; parameter < problem.size(); ++parameter) {
    spacings.push_back(calibrate(problem, point, parameter, order));
    if (problem.validates_jacobian() && spacings.back().error < useless_error) {
      check_jacobian(problem, point, parameter, spacings.back(), std::max(order, central_order));
    }
  }
  return spacings;
}

double column_error(const Problem& problem, const Spacing& spacing, std::uint64_t order) {
  if (problem.curve().jacobian) {
    return 16 * epsilon;
  }
  // A central difference's error is the noise to the power ⅔, and a forward one's to the power ½.
  return order == forward_order ? spacing.error / std::sqrt(std::sqrt(std::min(spacing.error, 1.0)))
                                : spacing.error;
}

}  // namespace isograd::regression::curve
