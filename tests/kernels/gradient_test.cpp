#include <gtest/gtest.h>

#include <limits>
#include <numeric>

#include <isograd/error.hpp>
#include <isograd/gradient.hpp>

#include "support/problems.hpp"

namespace isograd::test {
namespace {

Bits gradient_bits(const Engine& engine, const Data& data, const Parameters& point,
                   const GradientOptions& options = {}) {
  Parameters gradient;
  const double loss = mse_gradient(engine, data, point, gradient, options);
  return bits(loss, gradient);
}

// Everything that the gradient kernels give for one point, in one list.
Bits all_bits(const Engine& engine, const Data& data, const Parameters& point,
              const GradientOptions& options) {
  Bits result = gradient_bits(engine, data, point, options);
  const auto append = [&](const Bits& more) {
    result.insert(result.end(), more.begin(), more.end());
  };
  for (const bool central : {true, false}) {
    Parameters gradient;
    const double loss = numerical_mse_gradient(engine, data, point, gradient, {central}, options);
    append(bits(loss, gradient));
  }
  // Enough points for the batched kernel.
  const std::vector<Parameters> points{point, point, point, {point.weights}, point};
  const std::vector<Evaluation> evaluations = mse_gradients(engine, data, points, options);
  for (const std::size_t index : {3, 4}) {
    append(bits(evaluations[index].loss, evaluations[index].gradient));
  }
  return result;
}

template <class T>
void expect_reference_bits(Problem<T>& problem, const std::vector<Engine>& candidates,
                           const Parameters& point, const GradientOptions& options = {}) {
  const Bits expected = all_bits(reference_engine(), problem.view(), point, options);
  for (const Storage storage : storages) {
    const DatasetView<T> view = problem.view(storage);
    for (const Engine& engine : candidates) {
      if (engine.isa() != Isa::reference || storage == Storage::scattered) {
        ASSERT_EQ(all_bits(engine, view, point, options), expected)
            << describe(engine, problem.shape, storage);
      }
    }
  }
}

template <class T>
class Gradient : public testing::Test {};
using Types = testing::Types<float, double>;
TYPED_TEST_SUITE(Gradient, Types, );

TYPED_TEST(Gradient, EveryTailOfRowsAndFeaturesHasTheReferencesBits) {
  const std::vector<Engine> candidates = engines({1});
  for (std::size_t features = 0; features <= 35; ++features) {
    for (std::size_t rows = 1 + features % 3; rows <= 68; rows += features <= 9 ? 1 : 3) {
      Problem<TypeParam> problem({rows, features, 1, rows % 4 == 0}, rows);
      expect_reference_bits(problem, candidates, Random(features).parameters(features));
    }
  }
}

TYPED_TEST(Gradient, RandomShapesHaveTheReferencesBitsOnAnyThreads) {
  const std::vector<Engine> candidates = engines();
  Random random(1);
  for (int trial = 0; trial < 24; ++trial) {
    const std::size_t features = 1 + random.below(trial % 2 == 0 ? 12 : 300);
    const std::size_t rows = 200 + random.below(60000 / (features + 2));
    Problem<TypeParam> problem({rows, features, 1, trial % 3 == 0}, trial);
    expect_reference_bits(problem, candidates, random.parameters(features));
  }
}

TYPED_TEST(Gradient, DataLargeEnoughToPrefetchHasTheReferencesBits) {
  for (const std::size_t features : {3, 13, 290, 600}) {
    Problem<TypeParam> problem({280000 / features + 1, features}, features);
    expect_reference_bits(problem, engines({2}), Random(2).parameters(features));
  }
}

TYPED_TEST(Gradient, ChosenRowsGiveTheBitsOfACopyOfThem) {
  Random random(3);
  for (const std::size_t features : {1, 2, 5, 13, 40, 200}) {
    Problem<TypeParam> problem({300000 / (features + 30), features, 1, features == 5}, features);
    std::vector<std::uint64_t> rows(777);
    std::vector<TypeParam> copied;
    for (std::uint64_t& row : rows) {
      row = random.below(problem.shape.rows);
      copied.insert(copied.end(), &problem.at(row, 0),
                    &problem.at(row, 0) + problem.shape.columns());
    }
    Problem<TypeParam> copy({rows.size(), features, 1, problem.shape.weighted}, copied);
    const Parameters point = random.parameters(features);
    EXPECT_EQ(gradient_bits(Engine(), problem.view(), point, {.rows = rows}),
              gradient_bits(Engine(), copy.view(), point));
    expect_reference_bits(problem, engines({3}), point, {.rows = rows});
  }
}

TYPED_TEST(Gradient, SubnormalsAndSignedZerosHaveTheReferencesBits) {
  using Limits = std::numeric_limits<TypeParam>;
  const TypeParam awkward[] = {0,
                               -TypeParam{0},
                               Limits::denorm_min(),
                               -Limits::denorm_min(),
                               Limits::min() / 3,
                               -Limits::min(),
                               TypeParam{0.75},
                               -1};
  Random random(4);
  for (int trial = 0; trial < 120; ++trial) {
    const std::size_t kinds = 2 + trial % 4 * 2;
    Problem<TypeParam> problem({1 + random.below(40), 1 + random.below(20)}, trial);
    for (TypeParam& value : problem.values) {
      value = awkward[random.below(kinds)];
    }
    Parameters point{std::vector<double>(problem.shape.features), awkward[random.below(kinds)]};
    for (double& weight : point.weights) {
      weight = awkward[random.below(8)];
    }
    expect_reference_bits(problem, engines({1}), point);
  }
}

TYPED_TEST(Gradient, APointsBitsDoNotDependOnItsCompany) {
  Random random(5);
  for (const std::size_t features : {1, 7, 18, 135}) {
    for (const std::size_t count : {1, 3, 5, 16, 19, features < 10 ? 70 : 35}) {
      Problem<TypeParam> problem({421, features, count, count == 5}, count);
      std::vector<Parameters> points;
      while (points.size() < count) {
        points.push_back(random.parameters(features));
      }
      const DatasetView<TypeParam> own = problem.view(storages[count % 3]);
      const auto with_target = [&](std::size_t target) {
        return DatasetView<TypeParam>{own.x, own.y.column_range(target, 1), own.weights};
      };
      for (const Engine& engine : engines({2})) {
        const auto shared = mse_gradients(engine, with_target(0), points);
        const auto apart = mse_gradients(engine, own, points);
        for (std::size_t k = 0; k < count; ++k) {
          ASSERT_EQ(bits(shared[k].loss, shared[k].gradient),
                    gradient_bits(Engine(), with_target(0), points[k]));
          ASSERT_EQ(bits(apart[k].loss, apart[k].gradient),
                    gradient_bits(Engine(), with_target(k), points[k]));
        }
      }
    }
  }
}

TYPED_TEST(Gradient, WideRowsAtManyPointsHaveTheBitsOfEachAlone) {
  Random random(6);
  Problem<TypeParam> problem({37, 259}, 6);
  std::vector<Parameters> points;
  while (points.size() < 227) {
    points.push_back(random.parameters(259));
  }
  for (const Storage storage : storages) {
    const auto together = mse_gradients(Engine(), problem.view(storage), points);
    for (std::size_t k = 0; k < points.size(); k += 25) {
      ASSERT_EQ(bits(together[k].loss, together[k].gradient),
                gradient_bits(reference_engine(), problem.view(), points[k]));
    }
  }
}

// The textbook loop, left to right, in the arithmetic of Real: the gradient and then the loss.
template <class Real, class T>
std::vector<double> textbook(Problem<T>& problem, const Parameters& point) {
  const std::size_t features = problem.shape.features;
  std::vector<Real> sums(features + 2);
  for (std::size_t row = 0; row < problem.shape.rows; ++row) {
    Real residual = static_cast<T>(point.intercept.value_or(0));
    for (std::size_t j = 0; j < features; ++j) {
      residual += static_cast<Real>(static_cast<T>(point.weights[j])) * problem.at(row, j);
    }
    residual -= problem.at(row, features);
    for (std::size_t j = 0; j <= features; ++j) {
      sums[j] += 2 * residual * (j < features ? problem.at(row, j) : 1);
    }
    sums[features + 1] += residual * residual;
  }
  std::vector<double> means;
  means.reserve(sums.size());
  for (const Real sum : sums) {
    means.push_back(static_cast<double>(sum / static_cast<Real>(problem.shape.rows)));
  }
  return means;
}

TYPED_TEST(Gradient, IsWithinAFewRoundingsOfHigherPrecision) {
  for (const std::size_t features : {1, 13, 100}) {
    Problem<TypeParam> problem({200000 / features, features}, features);
    const Parameters point = Random(6).parameters(features);
    const std::vector<double> exact = textbook<long double>(problem, point);
    const double bound = 4 * std::numeric_limits<TypeParam>::epsilon() * (1 + exact.back());
    Parameters gradient;
    Parameters numerical;
    EXPECT_NEAR(mse_gradient(Engine(), problem.view(), point, gradient), exact.back(), bound);
    EXPECT_NEAR(gradient.intercept.value_or(NAN), exact[features], bound);
    numerical_mse_gradient(Engine(), problem.view(), point, numerical);
    for (std::size_t j = 0; j < features; ++j) {
      EXPECT_NEAR(gradient.weights[j], exact[j], bound);
      EXPECT_NEAR(numerical.weights[j], exact[j], 100 * bound);
    }
  }
}

TYPED_TEST(Gradient, AnotherOrderGivesOtherBits) {
  Problem<TypeParam> problem({1000, 20}, 7);
  const Parameters point = Random(7).parameters(20);
  const Bits ours = gradient_bits(Engine(), problem.view(), point);
  EXPECT_NE(bits(textbook<TypeParam>(problem, point)), ours);
  std::vector<std::uint64_t> rows(1000);
  std::iota(rows.begin(), rows.end(), 0);
  EXPECT_EQ(gradient_bits(Engine(), problem.view(), point, {.rows = rows}), ours);
  std::swap(rows[3], rows[300]);
  EXPECT_NE(gradient_bits(Engine(), problem.view(), point, {.rows = rows}), ours);
}

TYPED_TEST(Gradient, ACallersSourceGivesTheBitsOfMemory) {
  Problem<TypeParam> problem({40001, 5, 1, true}, 8);
  const Parameters point = Random(8).parameters(5);
  for (const Engine& engine : engines({1, 3})) {
    EXPECT_EQ(gradient_bits(engine, ProblemSource(problem), point),
              gradient_bits(Engine(), problem.view(), point));
  }
}

TEST(GradientGolden, BitsArePinned) {
  Problem<double> doubles({1801, 21}, 9);
  Problem<float> floats({1801, 21}, 9);
  const Parameters point = Random(9).parameters(21);
  for (const Engine& engine : engines({2})) {
    EXPECT_EQ(digest(all_bits(engine, doubles.view(), point, {})), 14418097177437909625U);
    EXPECT_EQ(digest(all_bits(engine, floats.view(), point, {})), 3033044170106595690U);
  }
}

TEST(GradientValues, MatchAWorkedExample) {
  // The residuals are −1, −2 and −3.
  const std::vector<double> x{1, 2, 3};
  const std::vector<double> y{3, 5, 7};
  const auto data = DatasetView<double>::row_major(x, y, 1);
  const Engine engine;
  Parameters gradient;
  EXPECT_DOUBLE_EQ(mse_gradient(engine, data, {{1}, 1}, gradient), 14.0 / 3);
  EXPECT_DOUBLE_EQ(gradient.weights[0], -28.0 / 3);
  EXPECT_EQ(gradient.intercept, -4);
  EXPECT_DOUBLE_EQ(mse_gradient(engine, data, {{2}}, gradient, {.loss = Loss::half_mse}), 0.5);
  EXPECT_DOUBLE_EQ(gradient.weights[0], -2);
  EXPECT_FALSE(gradient.intercept);
  EXPECT_EQ(mse(engine, data, {{2}, 1}), 0);

  // A forward difference of a quadratic is off by exactly h times the mean of x².
  numerical_mse_gradient(engine, data, {{1}, 1}, gradient, {.central = false, .step = 0.5});
  EXPECT_DOUBLE_EQ(gradient.weights[0], -28.0 / 3 + 0.5 * 14 / 3);

  const std::vector<double> losses =
      mse_landscape(engine, data, {{0}, 0}, {0, 1, 2, 2}, {1, 0, 2, 3});
  EXPECT_EQ(losses, (std::vector<double>{29.0 / 3, 1, 14.0 / 3, 0, 5.0 / 3, 1}));
}

TEST(GradientValues, TallFloatDataKeepsItsAccuracy) {
  // Zero strides repeat one row 2²⁶ times; a float running sum would stall long before that.
  const float x = 0.1F;
  const float y = 0.7F;
  const std::size_t rows = std::size_t{1} << 26;
  const DatasetView<float> tall{{&x, rows, 1, 0, 0}, {&y, rows, 1, 0, 0}};
  EXPECT_EQ(mse(Engine(), tall, {{2}, 1}), mse(Engine(), tall.row_range(0, 256), {{2}, 1}));
  EXPECT_NEAR(mse(Engine(), tall, {{2}, 1}), 0.25, 2e-7);
}

TEST(GradientValues, BadShapesAreRefused) {
  const std::vector<double> x{1, 2, 3, 4};
  const std::vector<double> y{1, 2};
  const auto data = DatasetView<double>::row_major(x, y, 2);
  const Engine engine;
  const std::vector<std::uint64_t> past_the_end{2};
  Parameters gradient;
  EXPECT_THROW(DatasetView<double>::row_major(x, y, 3), ArgumentError);
  EXPECT_THROW(mse(engine, data, {{1}}), ArgumentError);
  EXPECT_THROW(mse(engine, data.row_range(0, 0), {{1, 2}}), ArgumentError);
  EXPECT_THROW(mse(engine, DatasetView<double>{data.x, data.y.row_range(0, 1)}, {{1, 2}}),
               ArgumentError);
  EXPECT_THROW(mse(engine, data, {{1, 2}}, {.rows = past_the_end}), ArgumentError);
  EXPECT_THROW(numerical_mse_gradient(engine, data, {{1, 2}}, gradient, {.step = 0}),
               ArgumentError);
}

}  // namespace
}  // namespace isograd::test
