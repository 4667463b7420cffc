// Textbook descent on functions whose outcomes are known.

#include <cmath>

#include <gtest/gtest.h>

#include "objectives.hpp"

namespace isograd::test {
namespace {

MinimizeOptions textbook(double rate) {
  return {.learning_rate = rate, .tolerance = 1e-6, .derivative = {.step = 1e-5}, .history = true};
}

MinimizeOptions fixed(double rate, std::uint64_t steps) {
  return {.learning_rate = rate, .steps = steps, .derivative = {.step = 1e-5}, .history = true};
}

// Both with the textbook's gradient and stop, and with the defaults.
void expect_reaches(const Function& function, const std::vector<double>& start, double rate,
                    const std::vector<double>& point, double value) {
  for (const MinimizeOptions& options : {textbook(rate), {.learning_rate = rate}, {}}) {
    const Minimum minimum = minimize(function, start, options);
    EXPECT_EQ(minimum.status, Status::converged) << minimum.message;
    EXPECT_NEAR(minimum.value, value, 1e-11);
    for (std::size_t j = 0; j < point.size(); ++j) {
      EXPECT_NEAR(minimum.point[j], point[j], options.tolerance ? 1e-6 : 1e-8);
    }
  }
}

void expect_ends(const Function& function, const std::vector<double>& start, double rate,
                 Status status) {
  EXPECT_EQ(minimize(function, start, textbook(rate)).status, status) << rate;
  EXPECT_EQ(minimize(function, start, {.learning_rate = rate}).status, status) << rate;
}

void expect_path(const Minimum& minimum, const std::vector<double>& path) {
  ASSERT_GE(minimum.history.size(), path.size());
  for (std::size_t step = 0; step < path.size(); ++step) {
    EXPECT_EQ(minimum.history[step].step, step);
    EXPECT_NEAR(minimum.history[step].parameters[0], path[step], 1e-9);
  }
}

double quartic(Point v) {
  return square(square(v[0])) - 4 * v[0] + 10;
}
double two_wells(Point v) {
  return square(v[0] * v[0] * v[0]) - 4 * v[0] * v[0] + 10;
}
double ellipse(Point v) {
  return v[0] * v[0] + 4 * v[1] * v[1];
}

TEST(Cases, AFixedNumberOfStepsIsExactlyThatMany) {
  const Minimum minimum =
      minimize([](Point v) { return v[0] * v[0] - 4 * v[0] + 5; }, {0.0}, fixed(0.1, 20));
  EXPECT_EQ(minimum.status, Status::completed);
  EXPECT_EQ(minimum.steps, 20U);
  ASSERT_EQ(minimum.history.size(), 21U);
  expect_path(minimum, {0, 0.4, 0.72, 0.976});
  EXPECT_NEAR(minimum.history[10].parameters[0], 1.7852516352, 1e-9);
  EXPECT_NEAR(minimum.point[0], 1.976941569907863, 1e-9);
}

TEST(Cases, AParabolasErrorChangesByOneFactorEachStep) {
  std::uint64_t seed = 1;
  for (int trial = 0; trial < 20; ++trial) {
    const double a = 2 + 1.5 * draw(seed);
    const double b = 5 * draw(seed);
    const double c = 5 * draw(seed);
    const double error = 2 + draw(seed);
    const double best = -b / (2 * a);
    for (const double share : {0.2, 0.5, 0.8, 1.2}) {
      const Minimum minimum = minimize([&](Point v) { return a * v[0] * v[0] + b * v[0] + c; },
                                       {best + error}, fixed(share / a, 5));
      EXPECT_NEAR(minimum.point[0] - best, error * std::pow(1 - 2 * share, 5), 1e-7);
      EXPECT_EQ(minimum.status, share > 1 ? Status::diverged : Status::completed);
    }
  }
}

TEST(Cases, TooLargeARateDivergesLongBeforeOverflow) {
  const auto parabola = [](Point v) { return v[0] * v[0]; };
  const Minimum minimum = minimize(parabola, {1.0}, fixed(1.5, 3));
  expect_path(minimum, {1, -2, 4, -8});
  EXPECT_EQ(minimum.status, Status::diverged);
  EXPECT_LT(minimize(parabola, {1.0}, fixed(1.5, 5000)).steps, 30U);
  expect_ends(parabola, {1.0}, 1.5, Status::diverged);
}

TEST(Cases, TheRateTradesAgainstTheFunctionsScale) {
  for (const double scale : {1.0, 10.0}) {
    const auto function = [&](Point v) { return scale * square(v[0] - 4); };
    expect_path(minimize(function, {1.0}, fixed(0.1 / scale, 3)), {1, 1.6, 2.08, 2.464});
  }
}

TEST(Cases, AllVariablesMoveAtOnce) {
  const Minimum minimum = minimize([](Point v) { return square(v[0] - 1) + 9 * square(v[1] + 2); },
                                   {0.0, 0.0}, fixed(0.05, 1));
  EXPECT_NEAR(minimum.history[0].gradient_norm, std::hypot(2, 36), 1e-8);
  EXPECT_NEAR(minimum.point[0], 0.1, 1e-9);
  EXPECT_NEAR(minimum.point[1], -1.8, 1e-9);
}

TEST(Cases, TenStepsGiveElevenFallingPoints) {
  const auto bowl = [](Point v) { return square(v[0] - 2) + 4 * square(v[1] + 1); };
  const History history = minimize(bowl, {0.0, 0.0}, fixed(0.1, 10)).history;
  ASSERT_EQ(history.size(), 11U);
  for (std::size_t step = 1; step < history.size(); ++step) {
    EXPECT_LT(history[step].value, history[step - 1].value);
  }
  EXPECT_EQ(minimize(bowl, {0.0, 0.0}, fixed(0.4, 10)).status, Status::diverged);
}

TEST(Cases, Quartic) {
  EXPECT_EQ(minimize(quartic, {2.0}, textbook(0.01)).steps, 121U);
  EXPECT_EQ(minimize(quartic, {-2.0}, textbook(0.01)).steps, 167U);
  expect_reaches(quartic, {2.0}, 0.01, {1}, 7);
  expect_reaches(quartic, {-2.0}, 0.01, {1}, 7);
  expect_reaches(quartic, {2.0}, 0.1, {1}, 7);
  expect_ends(quartic, {2.0}, 1, Status::diverged);
  for (const auto& [x, slope] : {std::pair{0.0, -4.0}, {1.0, 0.0}, {1.5, 9.5}, {2.0, 28.0}}) {
    EXPECT_NEAR(x - minimize(quartic, {x}, fixed(1, 1)).point[0], slope, 1e-8);
  }
}

TEST(Cases, SeveralStartsReportBothWells) {
  const Minima minima =
      minimize_from_each(two_wells, {{1.5}, {0.0}, {-1.5}, {0.5}}, textbook(0.01));
  ASSERT_EQ(minima.distinct.size(), 2U);
  const Minimum& first = minima.runs[minima.distinct[0]];
  const Minimum& second = minima.runs[minima.distinct[1]];
  EXPECT_NEAR(std::abs(first.point[0]), 1.0745699, 1e-7);
  EXPECT_NEAR(first.point[0], -second.point[0], 1e-7);
  EXPECT_NEAR(first.value, 6.9207986, 1e-7);
  EXPECT_NEAR(second.value, 6.9207986, 1e-7);
}

TEST(Cases, AMaximumIsNeverAMinimum) {
  expect_ends(two_wells, {0.0}, 0.01, Status::stalled);
  EXPECT_EQ(minimize(two_wells, {0.0}).status, Status::stalled);
  EXPECT_EQ(minimize(two_wells, {0.0}, fixed(0.01, 5)).status, Status::stalled);
}

TEST(Cases, AFixedRateBouncesAcrossAKinkAndALineSearchFindsIt) {
  const auto kink = [](Point v) { return v[0] * v[0] + 3 * std::abs(v[0]); };
  expect_ends(kink, {2.0}, 0.01, Status::stalled);
  const Minimum minimum = minimize(kink, {2.0});
  EXPECT_EQ(minimum.status, Status::converged);
  EXPECT_NEAR(minimum.point[0], 0, 1e-12);
}

TEST(Cases, OneVariable) {
  expect_reaches([](Point v) { return square(v[0] - 3) + 5; }, {0.0}, 0.01, {3}, 5);
  expect_reaches([](Point v) { return std::exp(v[0]) - 5 * v[0]; }, {3.0}, 0.01, {std::log(5)},
                 5 - 5 * std::log(5));
  expect_reaches([](Point v) { return v[0] * v[0] * v[0] * (v[0] - 3) + 2; }, {2.5}, 0.01, {2.25},
                 -6.54296875);
}

TEST(Cases, TwoVariables) {
  expect_reaches([](Point v) { return v[0] * v[0] + v[1] * v[1]; }, {2, 3}, 0.1, {0, 0}, 0);
  expect_reaches([](Point v) { return v[0] * v[0] + v[1] * v[1] + v[0] * v[1]; }, {2, 3}, 0.1,
                 {0, 0}, 0);
  expect_reaches([](Point v) { return square(v[0] - 1) + square(v[1] + 2); }, {3, 3}, 0.1, {1, -2},
                 0);
}

TEST(Cases, AnEllipseAtFourRates) {
  expect_reaches(ellipse, {2, 2}, 0.1, {0, 0}, 0);
  expect_ends(ellipse, {2, 2}, 0.25, Status::stalled);
  EXPECT_NE(minimize(ellipse, {2, 2}, textbook(0.25)).message.find("oscillate"), std::string::npos);
  expect_ends(ellipse, {2, 2}, 0.3, Status::diverged);
  expect_ends(ellipse, {2, 2}, 0.5, Status::diverged);
}

TEST(Cases, ThreeVariables) {
  expect_reaches([](Point v) { return square(v[0] - 1) + square(v[1] - 2) + square(v[2] + 3); },
                 {0, 0, 0}, 0.01, {1, 2, -3}, 0);
  expect_reaches(
      [](Point v) { return v[0] * v[0] + 2 * v[1] * v[1] + 3 * v[2] * v[2] - 4 * v[0] + 6 * v[2]; },
      {0, 0, 0}, 0.01, {2, 0, -1}, -7);
}

TEST(Cases, TheStepDoesNotVanishInFloat) {
  const auto parabola = [](std::span<const float> v) { return v[0] * v[0]; };
  for (const MinimizeOptions& options : {MinimizeOptions{}, {.learning_rate = 0.1}}) {
    const Minimum minimum = minimize(parabola, {1.0}, options);
    EXPECT_EQ(minimum.status, Status::converged);
    EXPECT_NEAR(minimum.point[0], 0, 1e-7);
  }
}

}  // namespace
}  // namespace isograd::test
