#include <isograd/derivative.hpp>

#include "derivative/adaptive.hpp"
#include "derivative/ladder.hpp"
#include "derivative/moving_point.hpp"
#include "derivative/settings.hpp"
#include "derivative/singularity.hpp"
#include "runtime/float_mode.hpp"

namespace isograd {

using namespace differences;

namespace {

using Series = Richardson::Series;

// One variable, and what its own second derivative taught about it.
struct Axis {
  std::size_t variable = 0;
  double x = 0;
  // The step of a fixed formula, or the first of a ladder.
  double step = 0;
  double noise = 0;
  // Whether the slope exists, and the curvature is the same on both sides.
  bool smooth = true;
};

class SecondDifferences {
 public:
  SecondDifferences(const Function& function, std::span<const double> point, double value,
                    const Settings& settings)
      : moving_(function, point), value_(value), settings_(settings) {}

  std::size_t evaluations() const { return moving_.evaluations(); }

  // Also settles the axis for the mixed entries.
  Derivative diagonal(Axis& axis) {
    if (settings_.method() != Difference::automatic) {
      axis.step = settings_.step(axis.x);
      return mixed(axis, axis);
    }
    const auto along = moving_.along(axis.variable);
    const Curve curve{along, axis.x, value_, settings_.precision()};
    const Neighbourhood near = survey(curve);
    axis.step = near.width / 4;
    axis.noise = near.noise;
    axis.smooth = adaptive_slope(curve, near).reliable && !is_singular(curve, near, 2);
    const Ladder one_sided =
        climb(axis, Series::all_powers, [&](double growth) { return above(axis, growth); });
    const Ladder ladder = climb(axis, Series::even_powers,
                                [&](double growth) { return central(axis, axis, growth); });
    axis.smooth = axis.smooth && !contradict(ladder.best(), one_sided.best());
    const Derivative result = verdict(ladder, axis, axis);
    // Along a straight axis any step is good, which says nothing about its neighbours.
    axis.step = std::clamp(ladder.best_step() / 8, axis.step,
                           std::max(axis.step, assumed_scale(axis.x) / 256));
    return result;
  }

  Derivative mixed(const Axis& first, const Axis& second) {
    if (settings_.method() == Difference::automatic) {
      return verdict(climb(first, Series::even_powers,
                           [&](double growth) { return central(first, second, growth); }),
                     first, second);
    }
    return unjudged(settings_.method() == Difference::central ? central(first, second, 1).value
                                                              : forward(first, second));
  }

 private:
  // (f(x + h, y + k) − f(x + h, y) − f(x, y + k) + f(x, y)) / hk
  double forward(const Axis& first, const Axis& second) {
    const double x = first.x + first.step;
    const double y = second.x + second.step;
    const double both = first.variable == second.variable
                            ? moving_.at(first.variable, x + first.step)
                            : moving_.at(first.variable, x, second.variable, y);
    const double change = both - moving_.at(first.variable, x);
    return (change - (moving_.at(second.variable, y) - value_)) / first.step / second.step;
  }

  // (f(x + h) − 2f(x) + f(x − h)) / h² on the diagonal, and the four corners over 4hk off it.
  Estimate central(const Axis& first, const Axis& second, double growth) {
    const double h = step_taken(first.x, growth * first.step);
    const double k = step_taken(second.x, growth * second.step);
    const bool same = first.variable == second.variable;
    const auto corner = [&](double across, double up) {
      if (same) {
        return across == up ? moving_.at(first.variable, first.x + across * h) : value_;
      }
      return moving_.at(first.variable, first.x + across * h, second.variable, second.x + up * k);
    };
    const std::array values{corner(1, 1), corner(1, -1), corner(-1, 1), corner(-1, -1)};
    const double area = same ? 1 : 4;
    return {((values[0] - values[1]) - (values[2] - values[3])) / h / k / area,
            rounding(values, std::max(first.noise, second.noise)) / h / k / area};
  }

  // (f(x + 2h) − 2f(x + h) + f(x)) / h², which differs from the central one where curvature jumps.
  Estimate above(const Axis& axis, double growth) {
    const double h = step_taken(axis.x, growth * axis.step);
    const double near = moving_.at(axis.variable, axis.x + h);
    const double far = moving_.at(axis.variable, axis.x + 2 * h);
    return {((far - near) - (near - value_)) / h / h,
            rounding({far, near, near, value_}, axis.noise) / h / h};
  }

  double rounding(const std::array<double, 4>& values, double noise) {
    double error = 0;
    for (const double value : values) {
      error += std::max(noise, settings_.precision() * std::abs(value));
      size_ = std::max(size_, std::abs(value));
    }
    return error;
  }

  // `quotient` takes a multiple of the axis' first step.
  Ladder climb(const Axis& axis, Series series, runtime::FunctionRef<Estimate(double)> quotient) {
    Ladder ladder(series);
    size_ = 0;
    growth_ = 1;
    while (ladder.climbing() && growth_ * axis.step <= longest_step(axis.x)) {
      ladder.add(step_taken(axis.x, growth_ * axis.step), quotient(growth_));
      growth_ *= step_growth(ladder.sees_only_noise());
    }
    return ladder;
  }

  Derivative verdict(const Ladder& ladder, const Axis& first, const Axis& second) const {
    const auto [value, error] = ladder.best();
    // An entry near zero has few digits, so its error is weighed against the values that gave it.
    const double natural =
        std::max(std::abs(value), size_ / (growth_ * first.step) / (growth_ * second.step));
    return {
        value, error,
        first.smooth && second.smooth && std::isfinite(error) && error <= reliable_share * natural};
  }

  MovingPoint moving_;
  double value_;
  const Settings& settings_;
  // The largest value on the last ladder, and how far its steps grew.
  double size_ = 0;
  double growth_ = 1;
};

}  // namespace

Derivatives hessian(const Function& function, std::span<const double> point,
                    const DerivativeOptions& options) {
  const runtime::FloatMode mode;
  const Settings settings(options, 2);
  require_finite(point);
  const std::size_t size = point.size();
  std::vector<Derivative> entries(size * size, undefined);
  const double value = function(point);
  if (!std::isfinite(value)) {
    return gather(entries, size, size, 1);
  }

  std::vector<Axis> axes(size);
  std::size_t evaluations = 1;
  evaluations += settings.share_out(size, [&](std::size_t first, std::size_t last) {
    SecondDifferences differences(function, point, value, settings);
    for (std::size_t row = first; row < last; ++row) {
      axes[row] = {.variable = row, .x = point[row]};
      entries[row * size + row] = differences.diagonal(axes[row]);
    }
    return differences.evaluations();
  });
  evaluations += settings.share_out(size, [&](std::size_t first, std::size_t last) {
    SecondDifferences differences(function, point, value, settings);
    for (std::size_t row = first; row < last; ++row) {
      for (std::size_t column = 0; column < row; ++column) {
        entries[row * size + column] = differences.mixed(axes[row], axes[column]);
        entries[column * size + row] = entries[row * size + column];
      }
    }
    return differences.evaluations();
  });
  return gather(entries, size, size, evaluations);
}

}  // namespace isograd
