// Slopes without error estimates, for inner loops and for millions of points.

#include <array>

#include <isograd/derivative.hpp>

#include "derivative/moving_point.hpp"
#include "derivative/richardson.hpp"
#include "derivative/settings.hpp"
#include "runtime/float_mode.hpp"

namespace isograd {

using namespace differences;

namespace {

// Multiples of the step. They are irrational in ratio, so no period fits both.
constexpr double reach = 1.618033988749895;

// A function's values at x, x ± near and x ± far.
struct FivePoints {
  double near;
  double far;
  double centre;
  double near_above;
  double near_below;
  double far_above;
  double far_below;
};

// The extrapolated slope, or NaN unless the values are close to a parabola that is not constant.
double five_point_slope(const FivePoints& at, double precision) {
  const double ratio = (at.far / at.near) * (at.far / at.near);
  const double fine = (at.near_above - at.near_below) / (2 * at.near);
  const double coarse = (at.far_above - at.far_below) / (2 * at.far);
  const double fine_bend = (at.near_above - at.centre) + (at.near_below - at.centre);
  const double coarse_bend = (at.far_above - at.centre) + (at.far_below - at.centre);
  const double misfit =
      std::abs(fine - coarse) * at.near + std::abs(coarse_bend - ratio * fine_bend);
  const double rise = std::abs(fine) * at.near;
  const double rounding = 8 * precision * std::abs(at.centre);
  // The step is about precision^(1/4) of the assumed scale; a curve of that scale misfits by less.
  const double share = std::sqrt(std::sqrt(precision));
  const double allowed = 8 * share * (share * rise + std::abs(fine_bend)) + rounding;
  const bool smooth = misfit <= allowed && (rise + std::abs(fine_bend)) * share > rounding / 8;
  return smooth ? extrapolate(fine, coarse, ratio) : not_a_number;
}

// The value of slope(), without the evaluations that only decide whether it is reliable.
double search_slope(runtime::FunctionRef<double(double)> function, double x, double value,
                    const Settings& settings) {
  if (settings.method() != Difference::automatic || !std::isfinite(value)) {
    return slope(function, x, value, settings).value;
  }
  const Curve curve{function, x, value, settings.precision()};
  return estimate_slope(curve, survey(curve)).value;
}

double quick_slope(runtime::FunctionRef<double(double)> function, double x, double value,
                   const Settings& settings) {
  if (settings.method() == Difference::automatic) {
    const double near = settings.step(x);
    const double far = step_taken(x, reach * near);
    const double result =
        five_point_slope({near, far, value, function(x + near), function(x - near),
                          function(x + far), function(x - far)},
                         settings.precision());
    if (std::isfinite(result)) {
      return result;
    }
  }
  return search_slope(function, x, value, settings);
}

// Differentiates one block at a time, in arrays that stay in the first-level cache.
class BlockSlopes {
 public:
  static constexpr std::size_t block = 256;

  BlockSlopes(const BlockFunction& function, const Settings& settings)
      : function_(function), settings_(settings) {}

  std::size_t evaluations() const { return evaluations_; }

  void fill(const double* x, double* slopes, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) {
      steps_[index] = settings_.step(x[index]);
      points_[index] = x[index] + steps_[index];
    }
    if (settings_.method() == Difference::forward) {
      std::copy_n(x, count, &points_[count]);
      evaluate(2 * count);
      for (std::size_t index = 0; index < count; ++index) {
        slopes[index] = (values_[index] - values_[count + index]) / (points_[index] - x[index]);
      }
      return;
    }
    for (std::size_t index = 0; index < count; ++index) {
      points_[count + index] = x[index] - steps_[index];
    }
    if (settings_.method() == Difference::automatic) {
      fill_automatic(x, slopes, count);
      return;
    }
    evaluate(2 * count);
    for (std::size_t index = 0; index < count; ++index) {
      slopes[index] = (values_[index] - values_[count + index]) / (2 * steps_[index]);
    }
  }

 private:
  void evaluate(std::size_t count) {
    function_({points_.data(), count}, {values_.data(), count});
    evaluations_ += count;
  }

  void fill_automatic(const double* x, double* slopes, std::size_t count) {
    const auto far = [&](std::size_t index) { return step_taken(x[index], reach * steps_[index]); };
    for (std::size_t index = 0; index < count; ++index) {
      points_[2 * count + index] = x[index] + far(index);
      points_[3 * count + index] = x[index] - far(index);
      points_[4 * count + index] = x[index];
    }
    evaluate(5 * count);
    const auto single = [&](double point) {
      double value = 0;
      function_({&point, 1}, {&value, 1});
      ++evaluations_;
      return value;
    };
    for (std::size_t index = 0; index < count; ++index) {
      const double* at = &values_[index];
      const double value = at[4 * count];
      const double result = five_point_slope(
          {steps_[index], far(index), value, at[0], at[count], at[2 * count], at[3 * count]},
          settings_.precision());
      const bool search = !std::isfinite(result) && std::isfinite(x[index]);
      slopes[index] = search ? search_slope(single, x[index], value, settings_) : result;
    }
  }

  const BlockFunction& function_;
  // A copy, which the compiler knows that no store to the slopes can change.
  Settings settings_;
  std::size_t evaluations_ = 0;
  alignas(64) std::array<double, block> steps_{};
  alignas(64) std::array<double, 5 * block> points_{};
  alignas(64) std::array<double, 5 * block> values_{};
};

}  // namespace

std::size_t quick_gradient(const Function& function, std::span<const double> point,
                           std::span<double> slopes, const DerivativeOptions& options) {
  const runtime::FloatMode mode;
  const Settings settings(options);
  require_size("the gradient", slopes.size(), point.size());
  require_finite(point);
  const bool needs_value = settings.method() != Difference::central;
  const double value = needs_value ? function(point) : not_a_number;
  const auto fill = [&](std::size_t first, std::size_t last) {
    MovingPoint moving(function, point);
    for (std::size_t variable = first; variable < last; ++variable) {
      slopes[variable] = quick_slope(moving.along(variable), point[variable], value, settings);
    }
    return moving.evaluations();
  };
  return settings.share_out(point.size(), fill) + (needs_value ? 1 : 0);
}

std::size_t derivative_at_points(const BlockFunction& function, std::span<const double> points,
                                 std::span<double> slopes, const DerivativeOptions& options) {
  const runtime::FloatMode mode;
  const Settings settings(options);
  require_size("the array of slopes", slopes.size(), points.size());
  constexpr std::size_t block = BlockSlopes::block;
  const auto fill = [&](std::size_t first, std::size_t last) {
    BlockSlopes blocks(function, settings);
    for (std::size_t start = first * block; start < last * block; start += block) {
      blocks.fill(&points[start], &slopes[start], std::min(block, points.size() - start));
    }
    return blocks.evaluations();
  };
  return settings.share_out((points.size() + block - 1) / block, fill);
}

}  // namespace isograd
