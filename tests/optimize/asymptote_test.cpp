// Functions whose infimum is not attained, and functions that resemble them but have a minimum.

#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "objectives.hpp"
#include "optimize/vectors.hpp"

namespace isograd::test {
namespace {

using std::abs, std::exp, std::log, std::max, std::pow;

struct TestFunction {
  std::string formula;
  std::size_t variable_count;
  double (*evaluate)(double x, double y, double z);
  // The value at a minimum, if there is one.
  double minimum = 0;
};

#define FUNCTION(variable_count, formula, ...)                                         \
  TestFunction {                                                                       \
    #formula, variable_count,                                                          \
        [](double x, [[maybe_unused]] double y, [[maybe_unused]] double z) -> double { \
          return formula;                                                              \
        } __VA_OPT__(, ) __VA_ARGS__                                                   \
  }

double compute_logistic_loss(double margin) {
  return log(1 + exp(-margin));
}

// Minimizes offset + f from (1, 1, 1) and from seeded starts, and passes each result to `check`.
void minimize_family(const std::vector<TestFunction>& functions, const MinimizeOptions& options,
                     const std::function<void(const Minimum&, double minimum)>& check) {
  for (const TestFunction& function : functions) {
    std::uint64_t seed = 7;
    std::vector<double> start(function.variable_count, 1);
    for (const double offset : {0.0, 1.0, -1e6}) {
      SCOPED_TRACE(function.formula + " + " + testing::PrintToString(offset) + " from " +
                   testing::PrintToString(start));
      const auto objective = [&](Point v) {
        return offset + function.evaluate(v[0], v[1 % v.size()], v[2 % v.size()]);
      };
      check(minimize(objective, start, options), offset + function.minimum);
      std::ranges::generate(start, [&] { return 1.4 + draw(seed); });
    }
  }
}

void expect_no_answer(const Minimum& result, double /*minimum*/) {
  EXPECT_FALSE(has_answer(result.status)) << testing::PrintToString(result.point);
}

void expect_minimum(const Minimum& result, double minimum) {
  EXPECT_EQ(result.status, Status::converged) << result.message;
  EXPECT_NEAR(result.value, minimum, 1e-7);
}

std::vector<TestFunction> make_straight_asymptotes() {
  return {FUNCTION(1, exp(-x)),
          FUNCTION(1, exp(-square(x))),
          FUNCTION(1, 1 / std::sqrt(x)),
          FUNCTION(1, -std::tanh(x)),
          FUNCTION(1, compute_logistic_loss(x)),
          FUNCTION(1, log(1 + exp(x)) - x),
          FUNCTION(1, std::sqrt(1 + x * x) - x),
          FUNCTION(2, square(x) + 1 / y),
          FUNCTION(2, square(y - x) + exp(-x)),
          FUNCTION(2, square(y - 2 * x) + 1 / (1 + x * x)),
          FUNCTION(2, compute_logistic_loss(-x - y) + compute_logistic_loss(-2 * x - y) +
                          compute_logistic_loss(3 * x + y)),
          FUNCTION(3, exp(-x - y) + square(z - 1)),
          FUNCTION(3, 1 / abs(x + y) + square(z)),
          FUNCTION(3, square(x) + square(y - 1) + 1 / square(z))};
}

TEST(Asymptote, StraightPathToInfinityIsNotConverged) {
  minimize_family(make_straight_asymptotes(), {}, expect_no_answer);
}

TEST(Asymptote, GradientBelowToleranceIsNotConverged) {
  minimize_family(make_straight_asymptotes(), {.tolerance = 1e-6}, expect_no_answer);
  minimize_family(
      {FUNCTION(2, square(x * y - 1) + square(x)), FUNCTION(2, square(y - x * x) + exp(-x))},
      {.tolerance = 1e-5}, expect_no_answer);
}

TEST(Asymptote, CurvedValleyToInfinityIsNotConverged) {
  EXPECT_FALSE(has_answer(
      minimize([](Point v) { return square(v[0] * v[1] - 1) + square(v[0]); }, {1, 1}).status));
  minimize_family(
      {FUNCTION(2, square(y - x * x) + exp(-x)), FUNCTION(2, square(y - exp(-x)) + square(y)),
       FUNCTION(2, square(x * y - 1) + square(x * x)),
       // A saturation curve fitted to points on a straight line.
       FUNCTION(
           2, square(x / (y + 1) - 1) + square(2 * x / (y + 2) - 2) + square(3 * x / (y + 3) - 3))},
      {}, expect_no_answer);
}

TEST(Asymptote, PeanoSaddleIsNotConverged) {
  const auto peano = [](Point v) { return (v[1] - square(v[0])) * (v[1] - 2 * square(v[0])); };
  EXPECT_FALSE(has_answer(minimize(peano, {0, 1}).status));
  EXPECT_EQ(minimize(peano, {0, 0}).status, Status::stalled);
  // With y = 1.5x², the value is x⁶ − x⁴/4, which is least at x² = 1/6.
  expect_minimum(minimize([&](Point v) { return peano(v) + pow(v[0], 6); }, {0, 1}), -1.0 / 432);
}

using Matrix = std::vector<std::vector<double>>;

// Each row is a sample times its label, and a random hyperplane separates the classes.
Matrix make_separable_rows(std::size_t row_count, std::size_t column_count, std::uint64_t seed) {
  std::vector<double> normal(column_count);
  std::ranges::generate(normal, [&] { return draw(seed); });
  Matrix rows(row_count, std::vector<double>(column_count));
  for (std::vector<double>& row : rows) {
    std::ranges::generate(row, [&] { return 3 * draw(seed); });
    const double label = std::copysign(1.0, optimize::dot(row, normal));
    std::ranges::transform(row, row.begin(), [&](double entry) { return label * entry; });
  }
  return rows;
}

// `loss` gives the value and the derivative at a margin.
Minimum minimize_loss(const Matrix& rows, std::pair<double, double> (*loss)(double margin)) {
  const auto sum_losses = [&](Point weights, std::span<double> gradient) {
    std::ranges::fill(gradient, 0.0);
    double sum = 0;
    for (const std::vector<double>& row : rows) {
      const auto [value, slope] = loss(optimize::dot(row, weights));
      sum += value;
      optimize::add_scaled(gradient, slope, row);
    }
    return sum;
  };
  return minimize(sum_losses, std::vector<double>(rows[0].size()));
}

TEST(Asymptote, LogisticLossConvergesOnlyIfClassesOverlap) {
  const auto logistic = [](double margin) {
    return std::pair(compute_logistic_loss(margin), -1 / (1 + exp(margin)));
  };
  const auto squared_hinge = [](double margin) {
    return std::pair(square(max(0.0, 1 - margin)), -2 * max(0.0, 1 - margin));
  };
  for (std::size_t trial = 0; trial <= 20; ++trial) {
    SCOPED_TRACE(trial);
    const std::size_t size = trial < 20 ? 2 + trial % 5 : 300;
    Matrix rows = make_separable_rows(12, size, trial);
    expect_no_answer(minimize_loss(rows, logistic), 0);
    expect_minimum(minimize_loss(rows, squared_hinge), 0);
    // Opposite rows leave no separating direction.
    for (std::size_t index = 0; index < std::min<std::size_t>(size, 12); ++index) {
      rows.emplace_back(size);
      std::ranges::transform(rows[index], rows.back().begin(), [](double x) { return -x / 2; });
    }
    EXPECT_EQ(minimize_loss(rows, logistic).status, Status::converged);
  }
}

std::vector<TestFunction> make_degenerate_minima() {
  return {FUNCTION(1, pow(x, 4)),
          FUNCTION(1, square(max(0.0, x))),
          FUNCTION(1, pow(max(0.0, 5 - x), 4)),
          FUNCTION(2, square(x * y - 1)),
          FUNCTION(2, square(y - exp(x))),
          FUNCTION(2, square(x * x + y * y - 1)),
          FUNCTION(2, square(x) * exp(y)),
          FUNCTION(2, square(x) * (2 + std::sin(y))),
          FUNCTION(2, square(x - 1) / (1 + y * y)),
          FUNCTION(2, square(x) - 2 * x * y + square(y)),
          FUNCTION(2, square(max(0.0, 1 - x * y))),
          FUNCTION(2, 100 * square(y - x * x) + square(1 - x)),
          FUNCTION(3, square(x - y) + square(y - z))};
}

TEST(Asymptote, DegenerateMinimumIsConverged) {
  minimize_family(make_degenerate_minima(), {}, expect_minimum);
  minimize_family(make_degenerate_minima(), {.tolerance = 1e-6}, expect_minimum);
  minimize_family(
      {FUNCTION(1, pow(x - 3, 8)), FUNCTION(1, pow(max(0.0, 5 - x), 8)), FUNCTION(1, abs(x)),
       FUNCTION(1, max(0.0, x)), FUNCTION(2, abs(x * y - 1)), FUNCTION(3, pow(x + y + z - 1, 4))},
      {}, expect_minimum);
  const auto powell = [](Point v) {
    return square(v[0] + 10 * v[1]) + 5 * square(v[2] - v[3]) + pow(v[1] - 2 * v[2], 4) +
           10 * pow(v[0] - v[3], 4);
  };
  expect_minimum(minimize(powell, {3, -1, 0, 1}), 0);
}

TEST(Asymptote, DistantOrBadlyScaledMinimumIsConverged) {
  minimize_family({FUNCTION(1, square(x - 1e12) / 1e12), FUNCTION(1, exp(-x) + exp(x - 100)),
                   FUNCTION(1, exp(-x) + 1e-10 * x, 1e-10 * (1 + log(1e10))),
                   FUNCTION(2, square(x) + 1 / square(y) + 1e-16 * square(y), 2e-8),
                   FUNCTION(2, square(x * y - 1) + square(x - 1e-3)),
                   FUNCTION(2, square(x - 1e6) + square(y - 2e-6) + square(x * y - 2)),
                   FUNCTION(2, square(1e4 * x * y - 1) + square(exp(-x) + exp(-y) - 1.0001))},
                  {}, expect_minimum);
}

}  // namespace
}  // namespace isograd::test
