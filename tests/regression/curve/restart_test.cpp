#include <gtest/gtest.h>

#include "regression/curve/families.hpp"

namespace isograd::test {
namespace {

constexpr std::uint64_t seeds_per_family = 40;

// Whether a move along an axis or a random direction, of relative size 1e-8 to 1e-4, lowers the
// MSE.
bool has_lower_neighbor(const Points& points, Formula formula, const Values& parameters) {
  const double mse = compute_mse(points, formula, parameters);
  for (std::size_t probe = 0; probe < 200; ++probe) {
    Values neighbor = parameters;
    for (std::size_t index = 0; index < neighbor.size(); ++index) {
      if (probe % 2 == 1 || index == probe / 2 % neighbor.size()) {
        neighbor[index] *= 1 + jitter(probe, index) * std::pow(0.1, 4 + probe % 5);
      }
    }
    if (compute_mse(points, formula, neighbor) < mse * (1 - 1e-7)) {
      return true;
    }
  }
  return false;
}

using CurveFamilies = testing::TestWithParam<CurveFamily>;

// The best fit is no worse than the true parameters, or than the local minimum that they lead to.
TEST_P(CurveFamilies, ReachTheBestFitFromAStartOfOnes) {
  const CurveFamily& family = GetParam();
  std::uint64_t best_fit_count = 0;
  for (std::uint64_t seed = 0; seed < seeds_per_family; ++seed) {
    Values truth;
    const Points points = draw_points(family, seed, truth);
    const CurveResult result = fit_points(points, family.formula, Values(truth.size(), 1));
    if (result.status != Status::converged) {
      continue;
    }
    EXPECT_GT(result.r_squared.value_or(0), 0) << "seed " << seed;
    EXPECT_FALSE(has_lower_neighbor(points, family.formula, result.last_iterate))
        << "seed " << seed;
    const double best_mse = std::min(compute_mse(points, family.formula, truth),
                                     fit_points(points, family.formula, truth).mse);
    best_fit_count += result.mse <= best_mse * (1 + 1e-6) ? 1 : 0;
  }
  EXPECT_GE(100 * best_fit_count, 95 * seeds_per_family);
}

INSTANTIATE_TEST_SUITE_P(Seeded, CurveFamilies, testing::ValuesIn(get_curve_families()),
                         [](const auto& test_info) { return test_info.param.name; });

double compute_peak_on_baseline(double x, const double* b) {
  return peak(x, b) + b[3];
}

Points make_two_peaks() {
  const Formula two_peaks = [](double x, const double* b) { return peak(x, b) + peak(x, b + 3); };
  return {two_peaks, {5, 30, 3, 4, 70, 3}, 400, 0, 100, 0.1};
}

TEST(CurveRestarts, KeepTheMinimumThatTheStartSelects) {
  EXPECT_NEAR(fit_points(make_two_peaks(), compute_peak_on_baseline, {1, 69, 2, 0}).parameters()[1],
              70, 0.1);
}

TEST(CurveRestarts, KeepASmallPeakThatMatchesTheWholeStart) {
  const Formula two_peaks = [](double x, const double* b) { return peak(x, b) + peak(x, b + 3); };
  const Points points(two_peaks, {3, 3, 0.7, 8, 7, 0.7}, 60, 0, 10, 0.1);
  EXPECT_NEAR(fit_points(points, compute_peak_on_baseline, {3, 3, 0.7, 0}).parameters()[1], 3, 0.1);
}

TEST(CurveRestarts, FindTheLowestMinimumFromPlaceholders) {
  EXPECT_NEAR(fit_points(make_two_peaks(), compute_peak_on_baseline, {1, 1, 1, 0}).parameters()[1],
              30, 0.1);
}

TEST(CurveRestarts, StayWithinTheBounds) {
  const Formula checked = [](double x, const double* b) {
    EXPECT_TRUE(b[0] >= 0 && b[1] >= 50 && b[1] <= 100 && b[2] >= 0.5);
    return compute_peak_on_baseline(x, b);
  };
  const CurveOptions options{.lower = {0, 50, 0.5, -HUGE_VAL},
                             .upper = {HUGE_VAL, 100, HUGE_VAL, HUGE_VAL}};
  EXPECT_NEAR(fit_points(make_two_peaks(), checked, {1, 99, 1, 1}, options).parameters()[1], 70,
              0.1);
}

TEST(CurveRestarts, FindAPeakAmongManySortedRows) {
  const Values truth{40, 2013, 0.7, 300};
  const Points points(compute_peak_on_baseline, truth, 70'001, 2000, 2020, 4);
  EXPECT_LT(
      distance(fit_points(points, compute_peak_on_baseline, {1, 1, 1, 1}).parameters(), truth),
      0.01);
}

TEST(CurveRestarts, IgnoreRowsOfZeroWeight) {
  const Values truth{40, 700, 30, 5};
  Points points(compute_peak_on_baseline, truth, 20'000, 0, 1000, 0);
  for (std::size_t row = 0; row < points.x.size(); ++row) {
    points.weights.push_back(row % 400 == 7 ? 1 : 0);
  }
  points.x[3] = 1e308;
  points.y[3] = NAN;

  EXPECT_LT(
      distance(fit_points(points, compute_peak_on_baseline, {1, 1, 1, 1}).parameters(), truth),
      1e-10);
}

TEST(CurveRestarts, PreferTheFrequencyThatIsNotAliased) {
  const Formula sine = [](double x, const double* b) { return b[0] * std::sin(b[1] * x + b[2]); };
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Points points(sine, {3, 0.004, 0.5}, 50, 0, 4900, 0.2, seed);
    EXPECT_NEAR(std::abs(fit_points(points, sine, {1, 1, 1}).parameters()[1]), 0.004, 1e-4);
  }
}

TEST(CurveRestarts, KeepAFrequencyNearTheNyquistLimit) {
  const Formula sine = [](double x, const double* b) { return b[0] * std::sin(b[1] * x + b[2]); };
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Points points(sine, {3, 2.5, 0.4}, 12, 0, 11, 0.5, seed);
    for (const Values& start : {Values{3, 2.5, 0.1}, {1, 1, 1}}) {
      EXPECT_NEAR(std::abs(fit_points(points, sine, start).parameters()[1]), 2.5, 0.05) << seed;
    }
  }
}

TEST(CurveRestarts, ResumeWithTheBitsOfAnUnbrokenRun) {
  const Points points(compute_peak_on_baseline, {40, 700, 30, 5}, 100, 0, 1000, 1);
  const Values start{1, 1, 1, 1};
  std::optional<Checkpoint> saved;
  CurveOptions options{.fit = {.callback = [](const Progress&) { return false; },
                               .on_checkpoint = [&](const Checkpoint& state) { saved = state; }}};
  CurveResult result;
  do {
    options.fit.resume = saved;
    result = fit_points(points, compute_peak_on_baseline, start, options);
  } while (result.status == Status::stopped);
  EXPECT_EQ(result.parameters(), fit_points(points, compute_peak_on_baseline, start).parameters());
  EXPECT_NEAR(result.parameters()[1], 700, 1);
}

TEST(CurvePoles, AreLeftWhenABetterFitHasNone) {
  const Points points(saturation, {4000, 60}, 100, 17, 850, 50);
  EXPECT_LT(distance(fit_points(points, saturation, {300, -100}).parameters(), {4000, 60}), 0.02);
}

TEST(CurvePoles, AreKeptAndReportedWhenTheDataHasOne) {
  const Points points(saturation, {2, -5.25}, 21, 0, 10, 0.1);
  for (const Values& start : {Values{1, 1}, {2, -5.3}}) {
    const CurveResult result = fit_points(points, saturation, start);
    EXPECT_LT(distance(result.parameters(), {2, -5.25}), 0.01);
    ASSERT_EQ(result.notices.size(), 1U);
    EXPECT_TRUE(result.notices[0].contains("pole inside the data, at x1 = 5.2"))
        << result.notices[0];
  }
}

TEST(CurvePoles, AreNotTradedForAHigherMse) {
  const Formula hyperbola = [](double x, const double* b) { return b[0] / (x - b[1]) + b[2]; };
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Values truth{0.25, 5, 0};
    const Points points(hyperbola, truth, 40, 0, 10, 2, seed);
    EXPECT_LE(fit_points(points, hyperbola, truth).mse, compute_mse(points, hyperbola, truth));
  }
}

TEST(CurveWorseThanAConstant, IsNoAnswerWhenABetterFitExists) {
  const Formula two_peaks = [](double x, const double* b) { return peak(x, b) + peak(x, b + 3); };
  const Points points(two_peaks, {8, 7, 1, 1, 2, 0.5}, 200, 0, 10, 0.1);
  const Values start{1, 2, 0.5};
  EXPECT_NEAR(fit_points(points, peak, start).parameters()[1], 7, 0.01);
  const CurveResult descent =
      fit_points(points, peak, start, {.fit = {.driver = Driver::full_batch}});
  EXPECT_EQ(descent.status, Status::stalled);
  EXPECT_TRUE(descent.message.contains("exceeds that of a constant")) << descent.message;
}

TEST(CurveWorseThanAConstant, IsConvergedAtTheGlobalMinimum) {
  const Formula product = [](double x, const double* b) { return b[0] * x; };
  const Formula quotient = [](double x, const double* b) { return x / b[0]; };
  // The slope is Σxy/Σx² for x = 1, 2, 3 and y = 9, 8, 7.
  for (const auto& [formula, expected] : {std::pair{product, 46.0 / 14}, {quotient, 14.0 / 46}}) {
    const CurveResult result = fit_points({line, {10, -1}, 3, 1, 3, 0}, formula, {1});
    EXPECT_NEAR(result.parameters()[0], expected, 1e-12);
    ASSERT_EQ(result.notices.size(), 1U);
    EXPECT_TRUE(result.notices[0].contains("worse than a constant"));
  }
}

// With x = 0, …, 6 and y = 0, 1, 2, 4, 3, 3, 3, the corner is held at x = 3. The slope then is
// Σ min(x, 3)·y / Σ min(x, 3)² = 44/41, and the plateau is three times that.
TEST(CurveKinks, AMinimumOnAKinkAcrossTheAxesIsConverged) {
  const Formula ramp = [](double x, const double* b) { return std::min(b[0] * x, b[1]); };
  Points points(ramp, {1, 3}, 7, 0, 6, 0);
  points.y[3] = 4;
  const CurveResult result = fit_points(points, ramp, {1.5, 2.5});
  EXPECT_LT(distance(result.parameters(), {44.0 / 41, 132.0 / 41}), 1e-6);
  EXPECT_LT(result.offset, 1e-4);
  EXPECT_TRUE(result.notices.empty());
}

TEST(CurveKinks, AThresholdBetweenTwoRowsIsConvergedAndUndetermined) {
  const Formula step = [](double x, const double* b) { return x > b[1] ? b[0] : 0; };
  for (const std::size_t row_count : {101, 5001}) {
    const CurveResult result =
        fit_points({step, {2, 3.2101}, row_count, 0, 10, 0.1}, step, {1, 7.003});
    const double spacing = 10.0 / static_cast<double>(row_count - 1);
    EXPECT_EQ(std::floor(result.parameters()[1] / spacing), std::floor(3.2101 / spacing));
    EXPECT_EQ(result.undetermined, std::vector<std::size_t>{1});
  }
}

}  // namespace
}  // namespace isograd::test
