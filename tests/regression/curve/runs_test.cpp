#include <gtest/gtest.h>

#include <isograd/error.hpp>

#include "regression/curve/curves.hpp"
#include "support/problems.hpp"

namespace isograd::test {
namespace {

Values start() {
  return {1, 3};
}

// Rows of x, y and perhaps a weight, around 2·x/(0.5 + x).
template <class T>
Problem<T> table(std::size_t rows, bool weighted) {
  std::vector<T> values;
  for (std::size_t row = 0; row < rows; ++row) {
    const double x = 2 + 4 * jitter(1, row);
    values.push_back(static_cast<T>(x));
    values.push_back(static_cast<T>(2 * x / (0.5 + x) + jitter(2, row) / 4));
    if (weighted) {
      values.push_back(static_cast<T>(row % 7 == 3 ? 0 : 1 + jitter(3, row)));
    }
  }
  return {{rows, 1, 1, weighted}, values};
}

std::vector<FitOptions> every_driver() {
  return {{},
          {.driver = Driver::full_batch, .epochs = 8},
          {.learning_rate = 0.01, .epochs = 8, .optimizer = Optimizer::nesterov},
          {.epochs = 4, .batch_size = 300, .shuffle = Shuffle::blocks},
          {.epochs = 4, .batch_size = 37, .optimizer = Optimizer::adam},
          {.driver = Driver::sgd, .epochs = 3, .seed = 4}};
}

CurveResult run(const Engine& engine, const Data& data, const FitOptions& options) {
  return fit_curve(engine, data, curve_of(saturation), start(), {.fit = options});
}

Bits bits_of(const CurveResult& result) {
  Values values = result.last_iterate;
  values.insert(values.end(), result.covariance.begin(), result.covariance.end());
  values.insert(values.end(), {result.mse, result.offset, static_cast<double>(result.steps),
                               static_cast<double>(result.status)});
  return bits(values);
}

template <class T>
void expect_the_references_bits(std::size_t rows, bool weighted, const FitOptions& options) {
  Problem<T> problem = table<T>(rows, weighted);
  const Bits expected = bits_of(run(reference_engine(), problem.view(), options));
  std::size_t turn = 0;
  for (const Engine& engine : engines()) {
    const Storage storage = storages[turn++ % std::size(storages)];
    if (engine.isa() != Isa::reference || rows < 10'000) {
      EXPECT_EQ(bits_of(run(engine, problem.view(storage), options)), expected)
          << describe(engine, problem.shape, storage);
    }
  }
  EXPECT_EQ(bits_of(run(Engine(), ProblemSource(problem), options)), expected);
}

TEST(CurveBits, AreTheReferencesOnEveryEngineAndLayout) {
  for (const FitOptions& options : every_driver()) {
    expect_the_references_bits<double>(777, false, options);
    expect_the_references_bits<float>(601, true, options);
  }
}

TEST(CurveBits, AreTheReferencesWhenASampleGoesFirst) {
  expect_the_references_bits<double>(66'001, true, {});
}

TEST(CurveGolden, BitsAreThoseOfEveryOtherMachine) {
  Bits all;
  const auto add = [&](std::size_t rows, const FitOptions& options) {
    all.push_back(digest(bits_of(run(Engine(), table<double>(rows, true).view(), options))));
  };
  for (const FitOptions& options : every_driver()) {
    add(777, options);
  }
  add(66'001, {});
  EXPECT_EQ(digest(all), 12220144837677234852U);
}

TEST(CurveDrivers, ComeCloseToTheMinimumUntuned) {
  Problem<double> problem = table<double>(500, true);
  const CurveResult best = run(Engine(), problem.view(), {});
  const CurveResult full = run(Engine(), problem.view(), {.driver = Driver::full_batch});
  EXPECT_EQ(full.status, Status::converged) << full.message;
  EXPECT_LT(distance(full.last_iterate, best.parameters()), 1e-8);
  for (const Driver driver : {Driver::mini_batch, Driver::sgd}) {
    const CurveResult result = run(Engine(), problem.view(), {.driver = driver});
    EXPECT_EQ(result.status, Status::completed);
    EXPECT_LT(result.mse, 1.01 * best.mse) << name(driver);
  }
}

TEST(CurveDrivers, TakeASafeRateForRunsOfSortedRows) {
  const Values truth{5, 40, 2};
  const CurveResult result = fit_points({peak, truth, 10'000, 0, 100, 0.2}, peak, {4, 39.5, 2.5},
                                        {.fit = {.epochs = 30, .shuffle = Shuffle::blocks}});
  EXPECT_LT(distance(result.parameters(), truth), 0.01);
}

TEST(CurveDrivers, TakeTheTextbookStepWithALearningRate) {
  const Points points(saturation, {2000, 0.5}, 40, 0, 4, 0.25);
  Values expected = start();
  for (int step = 0; step < 3; ++step) {
    Values gradient(2);
    for (std::size_t row = 0; row < points.x.size(); ++row) {
      const double x = points.x[row];
      const double residual = saturation(x, expected.data()) - points.y[row];
      gradient[0] += 2 * residual * x / (expected[1] + x) / 40;
      gradient[1] -= 2 * residual * saturation(x, expected.data()) / (expected[1] + x) / 40;
    }
    expected = {expected[0] - 1e-4 * gradient[0], expected[1] - 1e-4 * gradient[1]};
  }
  EXPECT_LT(
      distance(run(Engine(), points.view(), {.learning_rate = 1e-4, .epochs = 3}).parameters(),
               expected),
      1e-9);
  const FitOptions half{.learning_rate = 2e-4, .epochs = 3, .loss = Loss::half_mse};
  EXPECT_LT(distance(run(Engine(), points.view(), half).parameters(), expected), 1e-9);
  EXPECT_EQ(fit_points(points, line, {0, 0}, {.fit = {.learning_rate = 1}}).status,
            Status::diverged);
}

TEST(CurveHistory, RunsFromTheStartToTheAnswerInTheDatasUnits) {
  for (const std::size_t rows : {300, 66'001}) {
    const Points points(saturation, {2000, 0.5}, rows, 0, 4, 25);
    for (FitOptions options : {FitOptions{}, {.driver = Driver::full_batch, .epochs = 5}}) {
      const Bits unwatched = bits_of(run(Engine(), points.view(), options));
      Values seen;
      options.history = true;
      options.callback = [&](const Progress& progress) {
        seen.push_back(progress.value);
        return true;
      };
      const CurveResult result = run(Engine(), points.view(), options);
      EXPECT_EQ(bits_of(result), unwatched);
      ASSERT_EQ(result.history.size(), result.steps + 1);
      ASSERT_EQ(seen.size(), result.steps);
      EXPECT_EQ(result.history.front().parameters, start());
      EXPECT_EQ(result.history.back().parameters, result.last_iterate);
      for (const HistoryRow& row : result.history) {
        const double mse = score(Engine(), points.view(), curve_of(saturation), row.parameters).mse;
        EXPECT_NEAR(row.value / mse, 1, 1e-12);
        EXPECT_TRUE(row.step == 0 || row.value == seen[row.step - 1]);
      }
    }
  }
}

// Stops at every chance, and resumes each time.
CurveResult run_in_pieces(const Data& data, FitOptions options, std::size_t& pieces) {
  std::optional<Checkpoint> saved;
  options.callback = [](const Progress&) { return false; };
  options.on_checkpoint = [&](const Checkpoint& checkpoint) { saved = checkpoint; };
  for (pieces = 1;; ++pieces) {
    CurveResult result = run(Engine({.threads = 1 + pieces % 3}), data, options);
    if (result.status != Status::stopped) {
      return result;
    }
    options.resume = saved;
  }
}

TEST(CurveCheckpoints, ResumeWithTheBitsOfAnUnbrokenRun) {
  std::size_t pieces = 0;
  Problem<double> few = table<double>(777, true);
  for (const FitOptions& options : every_driver()) {
    EXPECT_EQ(bits_of(run_in_pieces(few.view(), options, pieces)),
              bits_of(run(Engine(), few.view(), options)));
    EXPECT_GE(pieces, 3U);
  }
  Problem<double> many = table<double>(66'001, false);
  EXPECT_EQ(bits_of(run_in_pieces(many.view(), {}, pieces)),
            bits_of(run(Engine(), many.view(), {})));
  EXPECT_GE(pieces, 3U);
}

TEST(CurveCheckpoints, BelongToOneModelAndOneDataset) {
  Problem<double> problem = table<double>(100, false);
  Checkpoint saved;
  run(Engine(), problem.view(),
      {.callback = [](const Progress& progress) { return progress.step < 2; },
       .on_checkpoint = [&](const Checkpoint& checkpoint) { saved = checkpoint; }});
  EXPECT_EQ(saved.step, 2U);
  const FitOptions resume{.resume = saved};
  const Data data = problem.view();
  EXPECT_EQ(run(Engine(), data, resume).status, Status::converged);
  EXPECT_THROW(fit_curve(Engine(), data, curve_of(rise), start(), {.fit = resume}), DataError);
  EXPECT_THROW(
      fit_curve(Engine(), data, curve_of(saturation), start(), {.lower = {0, 0}, .fit = resume}),
      DataError);
  EXPECT_THROW(run(Engine(), table<double>(101, false).view(), resume), DataError);
  EXPECT_THROW(run(Engine(), data, {.driver = Driver::full_batch, .resume = saved}), DataError);
  // The last number is the best validation loss, which this run does not have.
  saved.numbers.back() = 1;
  EXPECT_THROW(run(Engine(), data, {.resume = saved}), DataError);
  saved.numbers.pop_back();
  EXPECT_THROW(run(Engine(), data, {.resume = saved}), DataError);
}

TEST(CurvePredictions, ComeInRowOrderFromAnyLayout) {
  Problem<float> problem({1000, 2}, 3);
  const Curve product{[](const RowBlock& block, std::span<const double> b, std::span<double> out) {
    for (std::size_t row = 0; row < block.rows; ++row) {
      out[row] = b[0] * block.column(0)[row] - block.column(1)[row];
    }
  }};
  Values expected;
  for (std::size_t row = 0; row < 1000; ++row) {
    expected.push_back(4.0 * problem.at(row, 0) - problem.at(row, 1));
  }
  for (const Storage storage : storages) {
    Values predictions(1000);
    predict(Engine(), problem.view(storage), product, Values{4}, predictions);
    EXPECT_EQ(predictions, expected);
  }
  Values too_few(999);
  EXPECT_THROW(predict(Engine(), problem.view(), product, Values{4}, too_few), ArgumentError);
}

}  // namespace
}  // namespace isograd::test
