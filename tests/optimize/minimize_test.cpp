#include <cmath>
#include <numbers>
#include <stdexcept>

#include <gtest/gtest.h>

#include <isograd/error.hpp>

#include "objectives.hpp"

namespace isograd::test {
namespace {

double valley(double x, double y) {
  return 100 * square(y - x * x) + square(1 - x);
}

void expect_at(const Minimum& minimum, const std::vector<double>& point, double tolerance) {
  EXPECT_EQ(minimum.status, Status::converged) << minimum.message;
  for (std::size_t j = 0; j < point.size(); ++j) {
    ASSERT_NEAR(minimum.point[j], point[j], tolerance * (point[j] == 0 ? 1 : std::abs(point[j])));
  }
}

void expect_stalled(const Minimum& minimum, const char* cause) {
  EXPECT_EQ(minimum.status, Status::stalled);
  EXPECT_NE(minimum.message.find(cause), std::string::npos) << minimum.message;
}

TEST(Minimize, SolvesRosenbrockByDefault) {
  const auto by_values = [](Point v) {
    const double* x = v.data();
    double sum = 0;
    for (const double* last = x + v.size() - 1; x != last; ++x) {
      sum += 100 * (x[1] - *x * *x) * (x[1] - *x * *x) + (1 - *x) * (1 - *x);
    }
    return sum;
  };
  for (const std::size_t size : {2, 100}) {
    std::vector<double> start(size, 1);
    const std::vector<double> ones = start;
    for (std::size_t j = 0; j < size; j += 2) {
      start[j] = -1.2;
    }
    expect_at(minimize(rosenbrock, start), ones, 1e-9);
    expect_at(minimize(by_values, start), ones, 1e-8);
  }
}

TEST(Minimize, EveryOptimizerWorksWithoutARate) {
  for (const Optimizer optimizer : first_order) {
    SCOPED_TRACE(name(optimizer));
    expect_at(minimize(rosenbrock, {-1.2, 1}, {.optimizer = optimizer}), {1, 1}, 1e-7);
  }
}

TEST(Minimize, TheDefaultStopIgnoresTheFunctionsUnits) {
  const auto solve = [](double unit, std::optional<double> rate) {
    const auto function = [&](Point v, std::span<double> gradient) {
      gradient[0] = unit * 2 * (v[0] - 1);
      gradient[1] = unit * 8 * (v[1] + 2);
      return unit * (square(v[0] - 1) + 4 * square(v[1] + 2));
    };
    return minimize(function, {3, 3}, {.learning_rate = rate});
  };
  for (const double unit : {0x1p-700, 0x1p-40, 0x1p40, 0x1p700}) {
    expect_at(solve(unit, {}), {1, -2}, 1e-11);
    EXPECT_EQ(solve(unit, {}).steps, solve(1, {}).steps);
    expect_at(solve(unit, 0.1 / unit), {1, -2}, 1e-9);
    EXPECT_EQ(solve(unit, 0.1 / unit).steps, solve(1, 0.1).steps);
  }
}

TEST(Minimize, FarStartsOffsetsAndAwkwardUnits) {
  expect_at(minimize([](Point v) { return square(v[0] * v[0]) - 4 * v[0]; }, {1e20}), {1}, 1e-8);
  expect_at(minimize([](Point v) { return std::exp(v[0]) - v[0]; }, {300.0}), {0}, 1e-7);
  expect_at(minimize([](Point v) { return v[0] - 1e-9 * std::log(v[0]); }, {1.0}), {1e-9}, 1e-6);
  expect_at(minimize([](Point v) { return 1e9 + valley(v[0], v[1]); }, {-1.2, 1}), {1, 1}, 1e-3);
  const auto skewed = [](Point v) { return valley(v[0] / 1e6, v[1] * 1e6); };
  expect_at(minimize(skewed, {-1.2e6, 1e-6}), {1e6, 1e-6}, 1e-6);
  expect_at(minimize(skewed, {0, 0}), {1e6, 1e-6}, 1e-6);
  EXPECT_NEAR(minimize([](Point v) { return std::sin(v[0]); }, {1e6}).point[0], 1e6, 4);
}

TEST(Minimize, SeededBowlsOfAnyScale) {
  std::uint64_t seed = 3;
  for (int trial = 0; trial < 100; ++trial) {
    const double height = std::pow(10, 30 * draw(seed));
    const double width = std::pow(10, 8 * draw(seed));
    const double skew = 0.99 * draw(seed);
    const std::vector<double> best{width * (2 + draw(seed)), width * (draw(seed) - 2)};
    const auto bowl = [&](Point v) {
      const double x = (v[0] - best[0]) / width;
      const double y = (v[1] - best[1]) / width;
      return height * std::sqrt(1 + x * x + 2 * skew * x * y + y * y);
    };
    SCOPED_TRACE(trial);
    expect_at(minimize(bowl, {9 * width * draw(seed), 9 * width * draw(seed)}), best, 1e-6);
  }
}

TEST(Minimize, ManyVariables) {
  std::vector<double> best(20'000);
  std::uint64_t seed = 5;
  std::ranges::generate(best, [&] { return 2 + draw(seed); });
  const auto bowl = [&](Point v, std::span<double> gradient) {
    double sum = 0;
    for (std::size_t j = 0; j < v.size(); ++j) {
      gradient[j] = static_cast<double>(1 + j % 5) * (v[j] - best[j]);
      sum += gradient[j] * (v[j] - best[j]) / 2;
    }
    return sum;
  };
  const Minimum minimum = minimize(bowl, std::vector<double>(best.size()));
  expect_at(minimum, best, 1e-10);
  EXPECT_LT(minimum.evaluations, 300U);
}

TEST(Minimize, SaddlesAreNotMinima) {
  expect_stalled(minimize([](Point v) { return v[0] * v[0] * v[0]; }, {0.0}), "saddle");
  // It rises along both axes, and falls only in a narrow wedge.
  const auto askew = [](Point v) { return v[0] * v[0] + v[1] * v[1] + 2.01 * v[0] * v[1]; };
  expect_stalled(minimize(askew, {0, 0}), "saddle");
  expect_stalled(minimize(askew, {1, 1}, {.learning_rate = 0.1, .tolerance = 1e-6}), "saddle");
  const auto one_way_down = [](Point v, std::span<double> gradient) {
    double sum = 0;
    for (std::size_t j = 0; j < v.size(); ++j) {
      gradient[j] = (j == 123 ? -0.1 : 1) * v[j];
      sum += gradient[j] * v[j] / 2;
    }
    return sum;
  };
  expect_stalled(minimize(one_way_down, std::vector<double>(1000)), "saddle");
}

TEST(Minimize, ALineSearchGoesOnFromASaddleThatItRunsInto) {
  const Minimum minimum =
      minimize([](Point v) { return v[0] * v[0] - v[1] * v[1] + square(v[1] * v[1]); }, {1, 0},
               {.history = true});
  EXPECT_EQ(minimum.status, Status::converged);
  EXPECT_NEAR(minimum.value, -0.25, 1e-14);
  ASSERT_EQ(minimum.history.size(), minimum.steps + 1);
  EXPECT_EQ(minimum.history.back().step, minimum.steps);
}

TEST(Minimize, FunctionsWithoutAMinimum) {
  EXPECT_EQ(minimize([](Point v) { return v[0]; }, {1.0}).status, Status::diverged);
  EXPECT_EQ(minimize([](Point v) { return -v[0] * v[0]; }, {1.0}).status, Status::diverged);
  EXPECT_FALSE(has_answer(minimize([](Point v) { return -std::log(v[0]); }, {1.0}).status));
  EXPECT_FALSE(has_answer(minimize([](Point v) { return std::log(v[0]); }, {1.0}).status));
  expect_stalled(minimize([](Point v) { return std::exp(-v[0]); }, {1.0}), "levels off");
  expect_stalled(minimize([](Point v) { return 1 + std::exp(-v[0]); }, {1.0}), "levels off");
  expect_stalled(minimize([](Point v) { return -std::exp(-v[0] * v[0]); }, {100.0}), "flat");
}

TEST(Minimize, MinimaThatAreNotSinglePointsCount) {
  expect_at(minimize([](Point v) { return square(v[0] - 1); }, {3, 3}), {1, 3}, 1e-9);
  for (const double floor : {0.0, 1.0}) {
    const Minimum hinge =
        minimize([&](Point v) { return floor + square(std::max(0.0, v[0] - 1)); }, {3.0});
    EXPECT_EQ(hinge.status, Status::converged) << hinge.message;
    EXPECT_NEAR(hinge.value, floor, 1e-15);
  }
}

TEST(Minimize, ACurvedCreaseIsFollowedToItsEndOrIsNoAnswer) {
  const auto valley = [](Point v) {
    return square(1 - v[0]) + 100 * std::abs(v[1] - square(v[0]));
  };
  expect_at(minimize(valley, {-1.2, 1}), {1, 1}, 3e-4);
  // Bukin's sixth function, whose cusp falls by 0.03 on the way to (−10, 1).
  const auto cusp = [](Point v) {
    return 100 * std::sqrt(std::abs(v[1] - 0.01 * square(v[0]))) + 0.01 * std::abs(v[0] + 10);
  };
  EXPECT_EQ(minimize(cusp, {-7, 1}).status, Status::stalled);
}

TEST(Minimize, NamesWhyThereIsNoAnswer) {
  const auto parabola = [](Point v) { return square(v[0] - 3); };
  expect_stalled(minimize(parabola, {1.0}, {.learning_rate = 1e-20}), "too small");
  EXPECT_EQ(
      minimize(parabola, {1.0}, {.learning_rate = 1e-3, .steps = 9, .tolerance = 1e-6}).status,
      Status::max_steps);
  EXPECT_EQ(minimize([](Point v) { return std::sqrt(v[0]); }, {-1.0}).status, Status::diverged);
  const auto no_gradient = [](Point, std::span<double> gradient) {
    gradient[0] = std::nan("");
    return 1.0;
  };
  EXPECT_EQ(minimize(no_gradient, {1.0}).status, Status::diverged);
  const auto wrong_gradient = [](Point v, std::span<double> gradient) {
    gradient[0] = 2 * v[0] - 1;
    return v[0] * v[0];
  };
  EXPECT_EQ(minimize(wrong_gradient, {3.0}, {.learning_rate = 0.1}).status, Status::stalled);
}

TEST(Minimize, VanishingDifferenceStepIsStalled) {
  const auto parabola = [](Point v) { return square(v[0] - 1) + square(v[1]); };
  for (const Difference method : {Difference::central, Difference::forward}) {
    const DerivativeOptions derivative{.method = method, .step = 1e-8};
    expect_stalled(minimize(parabola, {1e20, 1}, {.derivative = derivative}), "step vanishes");
    expect_stalled(minimize(parabola, {1, -1e20}, {.learning_rate = 0.1, .derivative = derivative}),
                   "step vanishes");
    // The step vanishes only on the way to the minimum at 2e8.
    expect_stalled(minimize([](Point v) { return square(v[0] - 2e8); }, {1.2e8},
                            {.learning_rate = 0.1, .derivative = derivative}),
                   "step vanishes");
  }
  // An unstable rate that reaches such a point is still the cause.
  const MinimizeOptions unstable{.learning_rate = 9, .decay = 1e-3, .derivative = {.step = 1e-5}};
  EXPECT_EQ(minimize(parabola, {2, 1}, unstable).status, Status::diverged);
}

TEST(Minimize, DecreasingRateRecoversFromGrowth) {
  const auto parabola = [](Point v, std::span<double> gradient) {
    gradient[0] = 2 * v[0];
    return square(v[0]);
  };
  for (const auto& [schedule, decay] : {std::pair{Schedule::inverse_time, 0.03},
                                        {Schedule::exponential, 0.02},
                                        {Schedule::linear, 0.0},
                                        {Schedule::cosine, 0.0}}) {
    SCOPED_TRACE(name(schedule));
    MinimizeOptions options{
        .learning_rate = 1.7, .schedule = schedule, .decay = decay, .steps = 300, .history = true};
    if (decay > 0) {
      options.learning_rate = 2.3;
    }
    const Minimum minimum = minimize(parabola, {1.0}, options);
    EXPECT_EQ(minimum.status, Status::completed) << minimum.message;
    ASSERT_EQ(minimum.history.size(), 301U);
    EXPECT_GT(std::ranges::max(minimum.history, {}, &HistoryRow::value).value, 1e13);
    double expected = 1;
    for (std::size_t step = 0; step < 300; ++step) {
      expected -= minimum.history[step].rate * (2 * expected);
    }
    EXPECT_EQ(minimum.point[0], expected);
    EXPECT_LT(minimum.value, 1e-6);
    // A run that ends before it recovers has no answer.
    options.learning_rate = 9;
    options.steps = 10;
    EXPECT_EQ(minimize(parabola, {1.0}, options).status, Status::diverged);
  }
}

TEST(Minimize, ListsDistinctMinimaLowestFirst) {
  const auto waves = [](Point v) { return std::cos(v[0]) + 1e-3 * v[0]; };
  const Minima minima = minimize_from_each(waves, {{15.0}, {3.0}, {3.5}, {9.0}, {16.0}});
  ASSERT_EQ(minima.distinct.size(), 3U);
  EXPECT_EQ(minima.best, minima.distinct[0]);
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(minima.runs[minima.distinct[i]].point[0],
                (2 * i + 1) * std::numbers::pi - std::asin(1e-3), 1e-7);
  }
  const std::vector<std::vector<double>> starts{{-1.2, 1}, {2, 2}, {0, 0}, {3, -1}};
  EXPECT_EQ(minimize_from_each(rosenbrock, starts, {.tolerance = 1e-3}).distinct.size(), 1U);
}

TEST(Minimize, CallbackHistoryAndEvaluations) {
  std::uint64_t calls = 0;
  const auto counted = [&](Point v) {
    ++calls;
    return valley(v[0], v[1]);
  };
  const Minimum minimum =
      minimize(counted, {-1.2, 1},
               {.history = true, .history_every = 3, .callback = [](const Progress& progress) {
                  EXPECT_EQ(progress.value, valley(progress.parameters[0], progress.parameters[1]));
                  return progress.step < 7;
                }});
  EXPECT_EQ(minimum.status, Status::stopped);
  EXPECT_EQ(minimum.evaluations, calls);
  ASSERT_EQ(minimum.history.size(), 4U);
  EXPECT_EQ(minimum.history[2].step, 6U);
  EXPECT_EQ(minimum.history[3].parameters, minimum.point);
  EXPECT_EQ(minimize(rosenbrock, {-1.2, 1}, {.steps = 500}).steps, 500U);
}

TEST(Minimize, RefusesWhatMakesNoSense) {
  for (const MinimizeOptions& options : std::vector<MinimizeOptions>{
           {.learning_rate = 0},
           {.learning_rate = std::nan("")},
           {.optimizer = Optimizer::lbfgs, .learning_rate = 0.1},
           {.schedule = Schedule::cosine},
           {.learning_rate = 0.1, .decay = -1},
           {.learning_rate = 0.1, .schedule = Schedule::exponential, .decay = 1},
           {.learning_rate = 0.1, .schedule = Schedule::linear, .decay = 0.5},
           {.tolerance = 0},
           {.tolerance = -1},
           {.derivative = {.precision = 2}},
           {.history_every = 0}}) {
    EXPECT_THROW(minimize(rosenbrock, {0, 0}, options), ArgumentError);
  }
  EXPECT_THROW(minimize(rosenbrock, {}), ArgumentError);
  EXPECT_THROW(minimize(rosenbrock, {0, HUGE_VAL}), ArgumentError);
  EXPECT_THROW(minimize(Function(), {0, 0}), ArgumentError);
  EXPECT_THROW(minimize_from_each(rosenbrock, {{0, 0}, {0, 0, 0}}), ArgumentError);
  EXPECT_THROW(minimize([](Point) -> double { throw std::range_error("own"); }, {1.0}),
               std::range_error);
}

}  // namespace
}  // namespace isograd::test
