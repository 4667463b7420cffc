#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>

#include <isograd/derivative.hpp>
#include <isograd/error.hpp>

namespace isograd {
namespace {

using Point = std::span<const double>;
using Vector = std::vector<double>;

constexpr std::array methods{Difference::automatic, Difference::forward, Difference::central};

double rosenbrock(Point v) {
  double sum = 0;
  for (std::size_t index = 0; index + 1 < v.size(); ++index) {
    sum += 100 * std::pow(v[index + 1] - v[index] * v[index], 2) + std::pow(1 - v[index], 2);
  }
  return sum;
}

DerivativeOptions on_threads(std::size_t threads, Difference method = Difference::automatic) {
  return {.method = method, .engine = Engine({.threads = threads}), .thread_safe = true};
}

void expect_matrix(const Derivatives& found, const Vector& truth, double share) {
  ASSERT_EQ(found.values.size(), truth.size());
  EXPECT_EQ(found.rows * found.columns, truth.size());
  EXPECT_TRUE(found.all_reliable());
  for (std::size_t entry = 0; entry < truth.size(); ++entry) {
    const double miss = std::abs(found.values[entry] - truth[entry]);
    EXPECT_LE(miss, share * (truth[entry] == 0 ? 1 : std::abs(truth[entry]))) << entry;
    EXPECT_FALSE(miss > found.errors[entry]) << entry;
  }
}

TEST(Gradient, MatchesAlgebraAndCountsItsEvaluations) {
  std::size_t calls = 0;
  const auto bowl = [&](Point v) {
    ++calls;
    return std::pow(v[0] - 1, 2) + 9 * std::pow(v[1] + 2, 2);
  };
  const Derivatives found = gradient(bowl, Vector{0, 0});
  expect_matrix(found, {-2, 36}, 1e-12);
  EXPECT_EQ(found.evaluations, calls);
  EXPECT_EQ(partial_derivative(bowl, Vector{0, 0}, 1).value, found.values[1]);
  EXPECT_THROW(partial_derivative(bowl, Vector{0, 0}, 2), ArgumentError);
}

TEST(Gradient, GivesEachVariableItsOwnScale) {
  const auto function = [](Point v) { return std::log(v[0]) + std::sin(v[1]) + v[2] * 1e-20; };
  expect_matrix(gradient(function, Vector{1e-15, 1e9, 3e20}), {1e15, std::cos(1e9), 1e-20}, 1e-9);
}

TEST(Jacobian, GivesEachOutputItsOwnScale) {
  const auto function = [](Point v, std::span<double> out) {
    out[0] = v[0] * v[1];
    out[1] = 1e-30 * std::sin(1e5 * v[0]);
    out[2] = std::log(v[1] - 2.9999);
  };
  expect_matrix(jacobian(function, Vector{2, 3}, 3),
                {3, 2, 1e-25 * std::cos(2e5), 0, 0, 1 / (3 - 2.9999)}, 1e-8);
  EXPECT_EQ(jacobian(function, Vector{2, 3}, 3, {.method = Difference::forward}).evaluations, 3U);
}

TEST(Jacobian, EvaluationsDoNotGrowWithNoisyOutputs) {
  const auto evaluations = [](std::size_t outputs) {
    const auto rate = [&](std::size_t row) {
      return 0.5 + static_cast<double>(row) / static_cast<double>(outputs);
    };
    const auto function = [&](Point v, std::span<double> out) {
      for (std::size_t row = 0; row < outputs; ++row) {
        out[row] = std::exp(static_cast<float>(v[0] * rate(row)));
      }
    };
    const Derivatives found = jacobian(function, Vector{1}, outputs);
    double worst = 0;
    for (std::size_t row = 0; row < outputs; ++row) {
      worst = std::max(worst, std::abs(found.values[row] - rate(row) * std::exp(rate(row))));
    }
    EXPECT_TRUE(found.all_reliable());
    EXPECT_LT(worst, 1e-4);
    return found.evaluations;
  };
  EXPECT_LT(evaluations(1000), evaluations(100) * 3 / 2);
}

TEST(Hessian, MatchesAlgebraByEveryMethod) {
  const Vector truth{1330, 480, 480, 200};
  expect_matrix(hessian(rosenbrock, Vector{-1.2, 1}), truth, 1e-11);
  expect_matrix(hessian(rosenbrock, Vector{-1.2, 1}, {.method = Difference::central}), truth, 1e-6);
  expect_matrix(hessian(rosenbrock, Vector{-1.2, 1}, {.method = Difference::forward}), truth, 1e-4);
  expect_matrix(hessian(rosenbrock, Vector{1, 1}), {802, -400, -400, 200}, 1e-11);
}

TEST(Hessian, IsRightAtMixedScalesAndOnFlatAxes) {
  const auto scaled = [](Point v) { return std::exp(v[0] * v[1]); };
  const double e = std::exp(1.0);
  expect_matrix(hessian(scaled, Vector{1e-8, 1e8}), {1e16 * e, 2 * e, 2 * e, 1e-16 * e}, 1e-9);
  expect_matrix(hessian(scaled, Vector{0, 0}), {0, 1, 1, 0}, 1e-9);
  EXPECT_NEAR(hessian(scaled, Vector{1e-12, 1}).values[1], 1 + 2e-12, 1e-9);
  expect_matrix(hessian([](Point v) { return v[0] * v[1]; }, Vector{0, 0}), {0, 1, 1, 0}, 1e-12);
  expect_matrix(hessian([](Point v) { return v[0] * v[0]; }, Vector{0, 0}), {2, 0, 0, 0}, 1e-12);
}

TEST(Hessian, SaysWhenThereIsNone) {
  EXPECT_FALSE(hessian([](Point v) { return std::abs(v[0]); }, Vector{0}).all_reliable());
  EXPECT_FALSE(hessian([](Point v) { return std::log(v[0]); }, Vector{-1}).all_reliable());
  EXPECT_FALSE(hessian([](Point v) { return v[0] * std::abs(v[0]); }, Vector{0}).all_reliable());
}

TEST(Hessian, InfiniteCurvatureIsUnreliableWithAnyOffset) {
  for (const double offset : {0.0, 1.0, -1e3, 1e6}) {
    for (const double center : {0.0, 0.3}) {
      for (const double power : {1.5, 1.8, 2.0, 4.0}) {
        const auto function = [&](std::span<const double> v) {
          return offset + std::pow(std::abs(v[0] - center), power);
        };
        EXPECT_EQ(hessian(function, Vector{center}).all_reliable(), power >= 2)
            << offset << " + |x - " << center << "|^" << power;
      }
    }
  }
}

TEST(QuickGradient, TakesFourEvaluationsAVariableWhereSmooth) {
  Vector slopes(2);
  EXPECT_EQ(quick_gradient(rosenbrock, Vector{-1.2, 1}, slopes), 9U);
  EXPECT_NEAR(slopes[0], -215.6, 1e-9);
  EXPECT_NEAR(slopes[1], -88, 1e-9);
  EXPECT_EQ(quick_gradient(rosenbrock, Vector{1, 1}, slopes), 9U);
  EXPECT_NEAR(slopes[0], 0, 1e-12);
  EXPECT_THROW(quick_gradient(rosenbrock, Vector{1, 1, 1}, slopes), ArgumentError);
}

TEST(QuickGradient, SearchesWhereItsStepDoesNotSuit) {
  const auto function = [](Point v) {
    return std::log(v[0]) + std::sin(v[1]) + std::abs(v[2]) + v[3] * 1e-9;
  };
  Vector slopes(4);
  quick_gradient(function, Vector{1e-9, 1e10, 1e-6, 0}, slopes);
  const Vector truth{1e9, std::cos(1e10), 1, 1e-9};
  for (std::size_t index = 0; index < truth.size(); ++index) {
    EXPECT_NEAR(slopes[index] / truth[index], 1, 1e-8) << index;
  }
}

void logarithms(Point points, std::span<double> values) {
  std::ranges::transform(points, values.begin(), [](double x) { return std::log(x); });
}

TEST(DerivativeAtPoints, HasTheBitsOfOnePointAtATimeOnAnyThreads) {
  Vector points;
  for (int index = 0; index < 777; ++index) {
    points.push_back(0.01 + index * 0.37);
  }
  for (const Difference method : methods) {
    Vector expected(points.size());
    for (std::size_t index = 0; index < points.size(); ++index) {
      quick_gradient([](Point v) { return std::log(v[0]); }, {&points[index], 1},
                     {&expected[index], 1}, {.method = method});
      EXPECT_NEAR(expected[index] * points[index], 1, 1e-5);
    }
    for (const std::size_t threads : {1, 3, 8}) {
      Vector in_place = points;
      derivative_at_points(logarithms, in_place, in_place, on_threads(threads, method));
      EXPECT_EQ(in_place, expected) << name(method);
    }
  }
}

TEST(DerivativeAtPoints, IsRightAtAnyScaleAndNotANumberOutsideTheDomain) {
  const Vector points{1e-30, 1e30, -1, HUGE_VAL};
  Vector slopes(4);
  derivative_at_points(logarithms, points, slopes);
  EXPECT_NEAR(slopes[0], 1e30, 1e21);
  EXPECT_NEAR(slopes[1], 1e-30, 1e-39);
  EXPECT_TRUE(std::isnan(slopes[2]) && std::isnan(slopes[3]));
  EXPECT_EQ(derivative_at_points(logarithms, {}, {}), 0U);
}

TEST(Threads, ChangeNoBit) {
  const Vector point{0.3, -1.2, 1, 2.5, 0, 1e-3, 7};
  const auto both = [](Point v, std::span<double> out) {
    out[0] = rosenbrock(v);
    out[1] = v[0] * v[6];
  };
  for (const Difference method : methods) {
    const DerivativeOptions many = on_threads(5, method);
    EXPECT_EQ(gradient(rosenbrock, point, many).values,
              gradient(rosenbrock, point, {.method = method}).values);
    EXPECT_EQ(hessian(rosenbrock, point, many).values,
              hessian(rosenbrock, point, {.method = method}).values);
    EXPECT_EQ(jacobian(both, point, 2, many).values,
              jacobian(both, point, 2, {.method = method}).values);
  }
}

TEST(Threads, AreNotUsedUnlessTheCallableIsThreadSafe) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> strayed = false;
  const auto function = [&](Point v) {
    strayed = strayed || std::this_thread::get_id() != caller;
    return rosenbrock(v);
  };
  gradient(function, Vector(60, 0.5), {.engine = Engine({.threads = 4})});
  EXPECT_FALSE(strayed);
}

TEST(Threads, PassOnTheCallablesException) {
  const auto function = [](Point v) { return v[13] == 1 ? v[0] : throw std::range_error("13"); };
  EXPECT_THROW(gradient(function, Vector(20, 1.0), on_threads(4)), std::range_error);
}

TEST(CheckGradient, FindsTheWrongEntry) {
  EXPECT_TRUE(check_gradient(rosenbrock, Vector{-1.2, 1}, Vector{-215.6, -88}).passed());
  EXPECT_TRUE(check_gradient(rosenbrock, Vector{1, 1}, Vector{0, 0}).passed());
  for (const double wrong : {-88.001, 88.0, std::nan("")}) {
    EXPECT_EQ(check_gradient(rosenbrock, Vector{-1.2, 1}, Vector{-215.6, wrong}).wrong,
              std::vector<std::size_t>{1});
  }
  const GradientCheck kink =
      check_gradient([](Point v) { return std::abs(v[0]); }, Vector{0}, Vector{0});
  EXPECT_EQ(kink.undecided, std::vector<std::size_t>{0});
  EXPECT_FALSE(kink.passed());
}

}  // namespace
}  // namespace isograd
