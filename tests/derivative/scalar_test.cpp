#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <string>

#include <isograd/derivative.hpp>
#include <isograd/error.hpp>

namespace isograd {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Case {
  std::string formula;
  ScalarFunction function;
  double x;
  double slope;
};

#define CASE(formula, at, slope)                                    \
  Case {                                                            \
    #formula, [](double x) -> double { return formula; }, at, slope \
  }

void expect_digits(const std::vector<Case>& cases, int digits) {
  for (const Case& one : cases) {
    SCOPED_TRACE(one.formula + " at " + testing::PrintToString(one.x));
    const Derivative found = derivative(one.function, one.x);
    const double size = one.slope == 0 ? 1 : std::abs(one.slope);
    EXPECT_TRUE(found.reliable);
    EXPECT_NEAR(found.value, one.slope, size * std::pow(10, -digits));
    EXPECT_NEAR(found.value, one.slope, found.error);
    EXPECT_LT(found.error, size * std::pow(10, 2 - digits));
  }
}

TEST(Derivative, HasTwelveDigitsOnOrdinaryFunctions) {
  expect_digits(
      {CASE(std::exp(x), 1, std::exp(1.0)), CASE(std::sin(x), 1, std::cos(1.0)),
       CASE(std::log(x), 3, 1.0 / 3), CASE(std::atan(x), 0.5, 0.8), CASE(1 / (1 + x * x), 2, -0.16),
       CASE(std::pow(x, 4) - 4 * x + 10, 0, -4), CASE(std::pow(x, 4) - 4 * x + 10, 1, 0),
       CASE(std::pow(x, 4) - 4 * x + 10, 1.5, 9.5), CASE(std::pow(x, 4) - 4 * x + 10, 2, 28),
       CASE(std::cos(x), 0, 0), CASE(std::pow(x, 8), 0, 0), CASE(5 + 0 * x, 1, 0)},
      12);
}

TEST(Derivative, IsRightAtHugeAndTinyScales) {
  expect_digits(
      {CASE(std::pow(x, 2), 1e6, 2e6), CASE(std::sin(x), 1e10, std::cos(1e10)),
       CASE(x / (x + 1.5e-9), 2e-8, 1.5e-9 / (2.15e-8 * 2.15e-8)), CASE(std::sqrt(x), 1e-10, 5e4),
       CASE(std::sin(1000 * x), 0.3, 1000 * std::cos(300)), CASE(std::exp(x), 1e-12, 1 + 1e-12),
       CASE(std::exp(x), 1e-300, 1), CASE(std::sin(1 / x), 1e-5, -1e10 * std::cos(1e5)),
       CASE(std::exp(x), 700, std::exp(700)), CASE(1 / x, 1e-100, -1e200),
       CASE(std::exp(-1e18 * x * x), 1e-9, -2e9 * std::exp(-1)), CASE(std::exp(x / 1e9), 0, 1e-9),
       CASE(1e10 + x, 1, 1), CASE(x, 1e308, 1)},
      9);
}

TEST(Derivative, IsRightBesideAnEdgeAKinkOrAJump) {
  expect_digits({CASE(std::log(x - 0.0999), 0.1, 1 / (0.1 - 0.0999)),
                 CASE(x < 0 ? not_a_number : std::exp(x), 0, 1),
                 CASE(x > 0 ? not_a_number : std::exp(x), -1e-13, 1), CASE(std::pow(x, 1.5), 0, 0),
                 CASE(std::abs(x) + 1, 1e-9, 1), CASE(std::floor(x) + x, 0.99999, 1),
                 CASE(std::max(x, 0.0), -1e-5, 0)},
                9);
}

TEST(Derivative, TellsRoundingFromRipples) {
  expect_digits(
      {CASE(x + std::sin(x), 1e10, 1 + std::cos(1e10)), CASE(std::exp(x) - 1 - x, 1e-9, 1e-9),
       CASE(std::exp(x) - 1 - x, 1e-20, 0), CASE(std::sin(static_cast<float>(x)), 1, std::cos(1.0)),
       CASE(std::exp(static_cast<float>(x)), 1e-9, 1),
       CASE(x + std::exp(static_cast<float>(x)), 1e-6, 2.000001)},
      4);
}

TEST(Derivative, SaysWhenThereIsNone) {
  for (const Case& one :
       {CASE(std::abs(x), 0, 0), CASE(std::abs(x - 1) + x * x, 1, 0), CASE(std::floor(x), 1, 0),
        CASE(std::sqrt(x), 0, 0), CASE(std::cbrt(x), 0, 0), CASE(1 / x, 0, 0),
        CASE(std::log(x), -1, 0), CASE(std::sin(x), 1e20, 0), CASE(x == 2 ? 0 : x, 2, 0),
        CASE(std::sqrt(1 - x), 1, 0), CASE(std::sqrt(-x * x), 0, 0),
        CASE(std::cbrt(x) + 1, 0, 0)}) {
    EXPECT_FALSE(derivative(one.function, one.x).reliable) << one.formula;
  }
}

// Calls `check` with the derivative of offset + height·f for each case, over seeded constants.
void differentiate_with_offsets(const std::vector<Case>& cases, int max_decades,
                                const std::function<void(const Derivative&, double slope)>& check) {
  std::mt19937_64 random(5);
  const auto draw_unit = [&] { return std::ldexp(static_cast<double>(random() >> 11), -53); };
  for (const Case& one : cases) {
    for (int decades = -1; decades <= max_decades; ++decades) {
      const double height = decades < 1 ? 1 : std::pow(10, 12 * draw_unit() - 6);
      const double offset =
          decades < 1 ? decades + 1 : height * std::pow(-10, decades) * (0.1 + draw_unit());
      SCOPED_TRACE(testing::Message() << offset << " + " << height << " * " << one.formula);
      check(derivative([&](double x) { return offset + height * one.function(x); }, one.x),
            height * one.slope);
    }
  }
}

TEST(Derivative, SingularPointIsUnreliableWithAnyOffset) {
  differentiate_with_offsets(
      {CASE(std::sqrt(x), 0, 0), CASE(std::sqrt(std::abs(x)), 0, 0), CASE(std::cbrt(x), 0, 0),
       CASE(std::pow(x, 0.9), 0, 0), CASE(std::pow(x, x), 0, 0),
       CASE(x == 0 ? 0 : x * std::log(x), 0, 0), CASE(x > 0 ? 1 : 0, 0, 0),
       CASE(x > 0 ? x + std::sqrt(x) : x, 0, 0), CASE(std::exp(x) + std::sqrt(-x), 0, 0),
       CASE(std::acos(x), 1, 0), CASE(std::acosh(x), 1, 0), CASE(std::cbrt(x - 1e6), 1e6, 0),
       CASE(std::sqrt(std::abs(x - 1e-5)), 1e-5, 0)},
      11, [](const Derivative& found, double /*slope*/) { EXPECT_FALSE(found.reliable); });
}

TEST(Derivative, SmoothPointIsReliableWithAnyOffset) {
  differentiate_with_offsets(
      {CASE(x, 0, 1), CASE(std::cos(x), 0, 0), CASE(std::pow(x, 8), 0, 0),
       CASE(x * std::abs(x), 0, 0), CASE(x < 0 ? not_a_number : std::exp(x), 0, 1),
       CASE(x + std::pow(x, 2.5), 0, 1), CASE(std::sqrt(x), 1e-4, 50), CASE(std::abs(x), 1e-3, 1),
       CASE(std::max(x, 0.0), -1e-5, 0), CASE(std::sin(x), 1e-4, std::cos(1e-4)),
       CASE(std::exp(-x), 10, -std::exp(-10)), CASE(std::tanh(x), 5, std::pow(std::cosh(5), -2))},
      8, [](const Derivative& found, double slope) {
        EXPECT_TRUE(found.reliable);
        EXPECT_NEAR(found.value, slope, 2 * found.error);
      });
}

using Wide = long double;

// A shape g and its slope. The family is height · (g((x − centre) / width) + offset).
template <class T>
std::pair<T, T> shape(int kind, T u) {
  switch (kind) {
    case 0:
      return {std::sin(u), std::cos(u)};
    case 1:
      return {std::exp(u), std::exp(u)};
    case 2:
      return {std::log(u), 1 / u};
    case 3:
      return {1 / (1 + u * u), -2 * u / ((1 + u * u) * (1 + u * u))};
    case 4:
      return {std::exp(-u * u), -2 * u * std::exp(-u * u)};
    case 5:
      return {((u - 3) * u + 1) * u * u, ((4 * u - 9) * u + 2) * u};
    case 6:
      return {std::sqrt(u), 1 / (2 * std::sqrt(u))};
    default:
      return {std::tanh(u), 1 / (std::cosh(u) * std::cosh(u))};
  }
}

// Differentiates members of the family that compute in T, over `decades` of scale either way.
template <class T>
void expect_honest_errors(double decades, double typical_error) {
  std::mt19937_64 random(7);
  const auto between = [&](double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(random() >> 11), -53);
  };
  constexpr std::size_t trials = 4000;
  std::size_t covered = 0;
  std::size_t reliable = 0;
  std::vector<double> bounds;
  std::vector<double> slack;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    const int kind = static_cast<int>(trial % 8);
    const auto width = static_cast<T>(std::pow(10, between(-decades, decades)));
    const auto height = static_cast<T>(std::pow(10, between(-decades, decades)));
    const auto centre =
        static_cast<T>(trial % 3 == 0 ? width * std::pow(10, between(0, decades / 3)) : 0);
    const auto offset = static_cast<T>(trial % 5 == 0 ? std::pow(10, between(0, decades / 3)) : 0);
    const double x = centre + width * std::pow(10, between(-2, 0.5));
    const Derivative found = derivative(
        [&](double at) {
          return height * (shape<T>(kind, (static_cast<T>(at) - centre) / width).first + offset);
        },
        x);
    const Wide truth = Wide{height} / width * shape<Wide>(kind, (Wide{x} - centre) / width).second;
    const auto miss = static_cast<double>(std::abs(found.value - truth));
    covered += miss <= found.error ? 1 : 0;
    reliable += found.reliable ? 1 : 0;
    bounds.push_back(found.error / std::abs(static_cast<double>(truth)));
    slack.push_back(found.error / miss);
  }
  std::ranges::sort(bounds);
  std::ranges::sort(slack);
  testing::Test::RecordProperty("covered", static_cast<int>(covered));
  testing::Test::RecordProperty("reliable", static_cast<int>(reliable));
  testing::Test::RecordProperty("median_slack", static_cast<int>(slack[trials / 2]));
  EXPECT_GE(covered, trials * 99 / 100);
  EXPECT_GE(reliable, trials * 95 / 100);
  EXPECT_LT(bounds[trials / 2], typical_error);
  EXPECT_LT(slack[trials / 2], 100);
}

TEST(ErrorEstimate, CoversTheTrueErrorAndIsTight) {
  expect_honest_errors<double>(12, 1e-12);
}

TEST(ErrorEstimate, CoversTheTrueErrorOfFunctionsThatComputeInFloat) {
  expect_honest_errors<float>(4, 1e-4);
}

TEST(FixedFormulas, MatchTheTextbook) {
  const auto cube = [](double x) { return x * x * x; };
  const Derivative forward = derivative(cube, 2, {.method = Difference::forward, .step = 0.5});
  EXPECT_EQ(forward.value, 15.25);
  EXPECT_EQ(forward.evaluations, 2U);
  EXPECT_TRUE(std::isnan(forward.error));
  const Derivative central = derivative(cube, 2, {.step = 0.5});
  EXPECT_EQ(central.value, 12.25);
  EXPECT_EQ(central.evaluations, 2U);
  EXPECT_NEAR(derivative(cube, 2, {.method = Difference::forward}).value, 12, 1e-6);
  EXPECT_NEAR(derivative(cube, 2, {.method = Difference::central}).value, 12, 1e-9);
}

TEST(FixedFormulas, DivideByTheStepReallyTaken) {
  const auto same = [](double x) { return x; };
  for (const Difference method : {Difference::forward, Difference::central}) {
    for (const double x : {0.1, 1e10, -0x1p30, 0x1p30 - 1e-6}) {
      EXPECT_EQ(derivative(same, x, {.method = method, .step = 1e-5}).value, 1) << x;
    }
    const Derivative vanished = derivative(same, -1.4e15, {.method = method, .step = 1e-5});
    EXPECT_TRUE(std::isnan(vanished.value));
    EXPECT_FALSE(vanished.reliable);
  }
}

TEST(Derivative, AStatedPrecisionSavesEvaluationsAndSuitsTheStep) {
  const auto coarse = [](double x) { return std::sin(static_cast<float>(x)); };
  const Derivative stated = derivative(coarse, 1, {.precision = 1.2e-7});
  EXPECT_NEAR(stated.value, std::cos(1.0), std::min(stated.error, 1e-5));
  EXPECT_LT(2 * stated.evaluations, derivative(coarse, 1).evaluations);
  EXPECT_NEAR(derivative(coarse, 1, {.method = Difference::central, .precision = 1.2e-7}).value,
              std::cos(1.0), 1e-4);
}

TEST(Derivative, RefusesBadArguments) {
  const auto same = [](double x) { return x; };
  EXPECT_THROW(derivative(same, not_a_number), ArgumentError);
  for (const double bad : {0.0, -1.0, not_a_number, HUGE_VAL}) {
    EXPECT_THROW(derivative(same, 1, {.step = bad}), ArgumentError);
    EXPECT_THROW(derivative(same, 1, {.precision = bad}), ArgumentError);
  }
}

}  // namespace
}  // namespace isograd
