#include <gtest/gtest.h>

#include <atomic>
#include <limits>

#include "regression/curve/nist.hpp"
#include "support/paths.hpp"

namespace isograd::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

TEST(CurveAccuracy, ReachesNistsCertifiedValuesFromBothStarts) {
  SKIP_WITHOUT_PUBLIC_DATA();
  double total = 0;
  for (const NistModel& model : nist_models) {
    const NistProblem problem(public_data("nist-nonlinear"), model);
    for (const Values& start : problem.starts) {
      SCOPED_TRACE(model.name + (" from " + testing::PrintToString(start)));
      const CurveResult result = fit_curve(Engine(), problem.view(), problem.curve, start);
      EXPECT_EQ(result.status, Status::converged) << result.message;
      EXPECT_TRUE(result.notices.empty());
      const double digits = correct_digits(result.last_iterate, problem.certified);
      EXPECT_GE(digits, 9);
      total += digits;
      // Lanczos1's residuals are about 1e-13, of which a double's rounding leaves three digits.
      const double wanted = problem.squares < 1e-20 ? 2 : 8;
      EXPECT_GE(correct_digits(result.standard_errors, problem.errors), wanted);
      EXPECT_GE(correct_digits({result.mse * static_cast<double>(result.rows)}, {problem.squares}),
                wanted);
    }
  }
  EXPECT_GE(total / (2 * std::size(nist_models)), 10);
}

TEST(CurveAccuracy, AgreesWithTheExactLinearFitUnderWeights) {
  Points points(line, {3, -2}, 700, -1, 9, 1);
  for (std::size_t row = 0; row < points.x.size(); ++row) {
    points.weights.push_back(row % 5 == 0 ? 0 : 1e-9 * (1 + jitter(9, row)));
  }
  const TargetFit exact = fit(Engine(), points.view()).targets.front();
  const CurveResult result = fit_points(points, line, {0, 0});
  const Model& model = exact.last_iterate;
  const Parameters errors = exact.standard_errors.value_or(Parameters{{0}});
  EXPECT_LT(distance(result.parameters(), {model.intercept.value_or(0), model.coefficients[0]}),
            1e-12);
  EXPECT_LT(distance(result.standard_errors, {errors.intercept.value_or(0), errors.weights[0]}),
            1e-10);
  EXPECT_LT(distance({result.mse, result.r_squared.value_or(0)},
                     {exact.mse, exact.r_squared.value_or(0)}),
            1e-12);
  // A line's covariance is −(mean of x)·(variance of the slope).
  double moment = 0;
  double weight = 0;
  for (std::size_t row = 0; row < points.x.size(); ++row) {
    moment += points.weights[row] * points.x[row];
    weight += points.weights[row];
  }
  const double variance = errors.weights[0] * errors.weights[0];
  const double between = -moment / weight * variance;
  EXPECT_LT(distance({result.covariance.begin() + 1, result.covariance.end()},
                     {between, between, variance}),
            1e-10);
}

TEST(CurveAccuracy, DoesNotDependOnUnits) {
  const Points plain(rise, {240, 5.5e-4}, 200, 0, 800, 0.3);
  const Values expected = fit_points(plain, rise, {500, 1e-4}).parameters();
  for (const auto& [x_unit, y_unit] :
       {std::pair{1e20, 1e-25}, {1e-30, 1e30}, {1e-100, 1e-170}, {1e100, 1e170}}) {
    Points points = plain;
    for (std::size_t row = 0; row < points.x.size(); ++row) {
      points.x[row] *= x_unit;
      points.y[row] *= y_unit;
    }
    const CurveResult result = fit_points(points, rise, {500 * y_unit, 1e-4 / x_unit});
    EXPECT_LT(distance(result.parameters(), {expected[0] * y_unit, expected[1] / x_unit}), 1e-10)
        << x_unit;
  }
}

TEST(CurveAccuracy, FindsANarrowPeakAtATimestamp) {
  const double epoch = 1.75e9;
  Points points(peak, {5, 0.25, 2}, 257, -8, 8, 0.1);
  const Values expected = fit_points(points, peak, {3, 1, 3}).parameters();
  for (double& x : points.x) {
    x += epoch;
  }
  const Values found = fit_points(points, peak, {3, epoch + 1, 3}).parameters();
  // The centre can only be a multiple of 2⁻²², and the others adapt to that.
  EXPECT_NEAR(found[0], expected[0], 0x1p-22);
  EXPECT_NEAR(found[1] - epoch, expected[1], 0x1p-22);
  EXPECT_NEAR(found[2], expected[2], 0x1p-22);
}

TEST(CurveAccuracy, StartsAtZeroInAnyUnits) {
  for (const double unit : {1.0, 1e-12, 1e12}) {
    const Formula growth = [](double x, const double* b) { return b[0] * std::exp(b[1] * x); };
    const Values truth{3 * unit, -0.7 / unit};
    const CurveResult result = fit_points({growth, truth, 50, 0, 4 * unit, 0}, growth, {0, 0});
    EXPECT_LT(distance(result.parameters(), truth), 1e-12) << unit;
  }
}

TEST(CurveAccuracy, CopesWithAModelThatComputesInFloat) {
  const Formula coarse = [](double x, const double* b) -> double {
    return static_cast<float>(b[0]) * (1 - std::exp(static_cast<float>(-b[1] * x)));
  };
  for (const std::size_t rows : {100, 70'000}) {
    const Points points(rise, {240, 5e-3}, rows, 0, 800, 0.3);
    EXPECT_LT(distance(fit_points(points, coarse, {500, 1e-3}).parameters(),
                       fit_points(points, rise, {500, 1e-3}).parameters()),
              1e-6);
  }
}

TEST(CurveAccuracy, RecoversRandomCurvesFromRandomStarts) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Formula formula = seed % 2 == 0 ? rise : saturation;
    const Values truth{std::exp(20 * jitter(seed, 0)), std::exp(2 * jitter(seed, 1))};
    const Values start{truth[0] * std::exp(8 * jitter(seed, 2)),
                       truth[1] * std::exp(8 * jitter(seed, 3))};
    const CurveResult result = fit_points({formula, truth, 3 + seed, 0.1, 5, 0}, formula, start);
    EXPECT_EQ(result.status, Status::converged) << seed << ": " << result.message;
    EXPECT_LT(distance(result.last_iterate, truth), 1e-11) << seed;
  }
}

TEST(CurveAccuracy, WalksOnASampleOfManyRowsAndStillEndsAtTheirMinimum) {
  const Points points(saturation, {240, 900}, 1 << 20, 0, 800, 0.3);
  std::atomic<std::size_t> evaluated = 0;
  Curve counted = curve_of(saturation);
  counted.predict = [&, plain = counted.predict](const RowBlock& block, auto b, auto out) {
    evaluated += block.rows;
    plain(block, b, out);
  };
  const Values found = fit_curve(Engine(), points.view(), counted, {500, 1e4}).parameters();
  EXPECT_LT(evaluated, 12 * points.x.size());

  // One Gauss–Newton step by hand, with exact derivatives, has nothing left to correct.
  double aa = 0;
  double ab = 0;
  double bb = 0;
  double ar = 0;
  double br = 0;
  for (std::size_t row = 0; row < points.x.size(); ++row) {
    const double x = points.x[row];
    const double a = x / (found[1] + x);
    const double b = -found[0] * a / (found[1] + x);
    const double residual = points.y[row] - found[0] * a;
    aa += a * a;
    ab += a * b;
    bb += b * b;
    ar += a * residual;
    br += b * residual;
  }
  EXPECT_LT(std::abs((bb * ar - ab * br) / (aa * bb - ab * ab) / found[0]), 1e-10);
  EXPECT_LT(std::abs((aa * br - ab * ar) / (aa * bb - ab * ab) / found[1]), 1e-10);
}

TEST(CurveAccuracy, IsNotMisledByASampleThatMissesThePeak) {
  for (const double centre : {12.3, 80.9}) {
    const Values truth{5, centre, 0.03};
    const CurveResult result =
        fit_points({peak, truth, 66'000, 0, 100, 0.2}, peak, {3, centre + 0.02, 0.05});
    EXPECT_LT(distance(result.parameters(), truth), 0.02) << centre;
  }
}

TEST(CurveBounds, HoldAParameterAndLeaveTheOthersAtTheirBest) {
  const Points points(rise, {240, 5.5e-4}, 100, 0, 800, 0.3);
  const Formula checked = [](double x, const double* b) {
    EXPECT_TRUE(b[1] >= 1e-4 && b[1] <= 4e-4) << b[1];
    return rise(x, b);
  };
  // With the rate fixed, the amplitude is a ratio of sums.
  double product = 0;
  double squares = 0;
  for (std::size_t row = 0; row < points.x.size(); ++row) {
    const double shape = 1 - std::exp(-4e-4 * points.x[row]);
    product += shape * points.y[row];
    squares += shape * shape;
  }
  const CurveOptions box{.lower = {-infinity, 1e-4}, .upper = {infinity, 4e-4}};
  const CurveResult held = fit_points(points, checked, {500, 1e-4}, box);
  EXPECT_EQ(held.parameters()[1], 4e-4);
  EXPECT_LT(distance(held.parameters(), {product / squares}), 1e-12);
  EXPECT_EQ(held.notices, std::vector<std::string>{"b2 is held by its upper bound"});
  EXPECT_LT(distance(held.standard_errors, {std::sqrt(held.mse * 100 / 99 / squares)}), 1e-10);
  EXPECT_TRUE(std::isnan(held.standard_errors[1]));

  const CurveResult fixed =
      fit_points(points, checked, {500, 4e-4}, {.lower = {0, 4e-4}, .upper = {1e3, 4e-4}});
  EXPECT_LT(distance(fixed.parameters(), held.parameters()), 1e-12);
  EXPECT_TRUE(fixed.notices.empty());

  CurveOptions descending = box;
  descending.fit.driver = Driver::full_batch;
  const CurveResult descended = fit_points(points, checked, {500, 1e-4}, descending);
  EXPECT_LT(distance(descended.parameters(), held.parameters()), 1e-8);
}

TEST(CurveBounds, ChangeNothingWhenTheAnswerIsInside) {
  const Points points(peak, {5, 0.25, 2}, 100, -8, 8, 0.1);
  const CurveResult result =
      fit_points(points, peak, {0, 2, 0.5}, {.lower = {0, -2, 0.5}, .upper = {6, 2, 2.5}});
  EXPECT_LT(distance(result.parameters(), fit_points(points, peak, {3, 1, 3}).parameters()), 1e-11);
}

// For a convex problem, the slope is zero or points out of the box at the minimum and nowhere else.
TEST(CurveBounds, GiveTheOptimumOfRandomBoxes) {
  const Formula cubic = [](double x, const double* b) {
    return b[0] + x * (b[1] + x * (b[2] + x * b[3]));
  };
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Points points(cubic, {1, -2, 0.5, 1}, 30, 0, 2, 1, seed);
    CurveOptions options;
    for (std::size_t index = 0; index < 4; ++index) {
      options.lower.push_back(4 * jitter(seed, 100 + index) - 1);
      options.upper.push_back(options.lower.back() + 2);
    }
    const Values b = fit_points(points, cubic, options.lower, options).parameters();
    for (std::size_t index = 0; index < 4; ++index) {
      double downhill = 0;
      for (std::size_t row = 0; row < points.x.size(); ++row) {
        downhill +=
            (points.y[row] - cubic(points.x[row], b.data())) * std::pow(points.x[row], index);
      }
      EXPECT_TRUE(downhill < 1e-9 || b[index] == options.upper[index]) << seed;
      EXPECT_TRUE(downhill > -1e-9 || b[index] == options.lower[index]) << seed;
    }
  }
}

}  // namespace
}  // namespace isograd::test
