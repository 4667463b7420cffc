#include <cmath>

#include <gtest/gtest.h>

#include <isograd/error.hpp>

#include "objectives.hpp"

namespace isograd::test {
namespace {

using optimize::descend;
using optimize::Observers;
using optimize::Outcome;
using optimize::Snapshot;
using Settings = optimize::Run;

std::vector<double> zeros() {
  return std::vector<double>(4);
}

void expect_same(const Outcome& actual, const Outcome& expected) {
  EXPECT_EQ(bits(actual.point), bits(expected.point));
  EXPECT_EQ(actual.status, expected.status);
  EXPECT_EQ(actual.steps, expected.steps);
}

// Every rule and schedule, penalties and bounds, and runs that end in different ways.
std::vector<Settings> assorted_runs(bool stochastic) {
  std::vector<Settings> runs;
  for (std::size_t i = 0; i < first_order.size(); ++i) {
    const Schedule schedule = schedules[i % schedules.size()];
    runs.push_back({zeros(), first_order[i], 0.02, schedule, decay_for(schedule), 4 + i});
    runs.push_back({zeros(), Optimizer::plain, 0.1, schedule, decay_for(schedule), 5});
    runs.back().l2 = {0.1, 0, 0.2, 0};
    runs.push_back({.start = zeros(),
                    .optimizer = first_order[i],
                    .rate = 0.02,
                    .epochs = 6,
                    .l1 = {0.1, 0, 0.1, 0.1},
                    .upper = {0.1, 1, 1, 1}});
  }
  runs.push_back({.start = zeros(), .rate = 0.2, .epochs = 90, .tolerance = 0.05});
  runs.push_back({.start = zeros(), .rate = 9, .epochs = 90});
  runs.push_back({.start = zeros(), .rate = 1e200, .epochs = 90});
  for (int i = 0; !stochastic && i < 7; ++i) {
    runs.push_back({.start = zeros(),
                    .optimizer = static_cast<Optimizer>(i),
                    .epochs = 30,
                    .tolerance = i % 2 == 0 ? 0 : 1e-30});
  }
  return runs;
}

template <class AnyObjective>
void expect_independent_of_company_and_observers(AnyObjective& objective,
                                                 const std::vector<Settings>& runs) {
  const auto together = descend(objective, runs, {});
  std::vector<Snapshot> staggered;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    SCOPED_TRACE(i);
    expect_same(run_alone(objective, runs[i], {.evaluate_at_end = false}), together[i]);
    std::vector<Snapshot> snapshots;
    const Observers observers{true, 5, 3,
                              [&](std::size_t, const Progress&, Point, const auto& take) {
                                snapshots.push_back(take());
                                return true;
                              }};
    expect_same(run_alone(objective, runs[i], observers), together[i]);
    ASSERT_FALSE(snapshots.empty());
    for (const Snapshot& snapshot : snapshots) {
      expect_same(descend(objective, {&runs[i], 1}, {}, {&snapshot, 1})[0], together[i]);
    }
    staggered.push_back(snapshots[i % snapshots.size()]);
  }
  const auto resumed = descend(objective, runs, {}, staggered);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    expect_same(resumed[i], together[i]);
  }
}

TEST(Descent, CompanyObserversAndResumingLeaveTheBitsAlone) {
  Rows rows(27, 4, 4);
  expect_independent_of_company_and_observers(whole(rows), assorted_runs(false));
  expect_independent_of_company_and_observers(rows, assorted_runs(true));
  rows.fused = true;
  rows.quadratic = true;
  expect_independent_of_company_and_observers(whole(rows), assorted_runs(false));
  expect_independent_of_company_and_observers(rows, assorted_runs(true));
}

TEST(Descent, FusedStepsGiveTheSameBits) {
  for (Rows rows : {Rows(27, 4, 4), Rows(2500, 4, 1)}) {
    std::vector<Settings> runs = assorted_runs(true);
    for (Settings& run : runs) {
      run.epochs = 2;
    }
    const auto unfused = descend(rows, runs, {});
    rows.fused = true;
    const auto fused = descend(rows, runs, {.history = true, .history_every = 1999});
    EXPECT_GT(rows.fused_steps, 0U);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      expect_same(fused[i], unfused[i]);
    }
  }
}

TEST(Descent, BatchesFollowTheTextbookLoop) {
  Rows rows(10, 4, 4);
  std::vector<double> point = zeros();
  std::vector<double> gradient(4);
  std::vector<double> means(2);
  for (int step = 0; step < 6; ++step) {
    double value = 0;
    rows.evaluate_batch(step, point, {&value, 1}, gradient);
    means[step / 3] += value / 3;
    const double rate = (step < 3 ? 0.25 : 0.125) * (step % 3 == 2 ? 0.5 : 1);
    for (int j = 0; j < 4; ++j) {
      point[j] -= rate * gradient[j];
    }
  }
  std::size_t calls = 0;
  const Outcome outcome = run_alone(
      rows, {zeros(), Optimizer::plain, 0.25, Schedule::inverse_time, 1, 2},
      {.history = true, .callback = [&](std::size_t, const Progress& progress, Point, const auto&) {
         EXPECT_NEAR(progress.value, means.at(calls++), 1e-14);
         return true;
       }});
  EXPECT_EQ(calls, 2U);
  EXPECT_EQ(outcome.point, point);
  ASSERT_EQ(outcome.history.size(), 3U);
  EXPECT_EQ(outcome.history[1].step, 3U);
  EXPECT_EQ(outcome.history[1].rate, 0.125);
  EXPECT_EQ(outcome.history[2].value, outcome.value);
}

TEST(Descent, BatchesMakeNoPassThatNothingCallsFor) {
  Rows rows(100, 4, 8);
  const Settings run{.start = zeros(), .rate = 0.1, .epochs = 7};
  EXPECT_TRUE(std::isnan(run_alone(rows, run, {.evaluate_at_end = false}).value));
  EXPECT_EQ(rows.passes, 0U);
  run_alone(rows, run);
  EXPECT_EQ(rows.passes, 1U);
  descend(rows, std::vector{run, run}, {.history = true});
  EXPECT_EQ(rows.passes, 1U + 8U);
}

TEST(Descent, AnAbsurdLossIsDiverged) {
  for (const Optimizer optimizer : first_order) {
    for (const std::size_t batch : {1, 24}) {
      Rows rows(24, 4, batch);
      const Settings run{.start = zeros(), .optimizer = optimizer, .rate = 1e4, .epochs = 1};
      EXPECT_EQ(run_alone(rows, run, {.evaluate_at_end = false}).status, Status::diverged);
      EXPECT_EQ(run_alone(whole(rows), run).status, Status::diverged) << name(optimizer);
    }
  }
}

TEST(Descent, JitterAroundAPerfectStartIsNotDivergence) {
  Rows rows(24, 4, 1, 0);
  for (const Optimizer optimizer : first_order) {
    const Settings run{
        .start = {2, -1, 1e-15, 0}, .optimizer = optimizer, .rate = 0.01, .epochs = 50};
    EXPECT_EQ(run_alone(rows, run).status, Status::completed) << name(optimizer);
    EXPECT_EQ(run_alone(whole(rows), run).status, Status::completed) << name(optimizer);
  }
}

// Σ (v − c)² + l2·v² + l1·|v| is least at the soft threshold of c by l1/2, over 1 + l2.
TEST(Descent, PenaltiesAndBoundsReachTheClosedForm) {
  const std::vector<double> centre{3, -2, 0.2, -0.4};
  Formula objective(4, [&](Point v, std::span<double> gradient) {
    double sum = 0;
    for (int j = 0; j < 4; ++j) {
      gradient[j] = 2 * (v[j] - centre[j]);
      sum += square(v[j] - centre[j]);
    }
    return sum;
  });
  for (const Optimizer optimizer : first_order) {
    SCOPED_TRACE(name(optimizer));
    const Outcome outcome = run_alone(objective, {{1, 1, 1, 1},
                                                  optimizer,
                                                  optimizer == Optimizer::adagrad ? 1 : 0.05,
                                                  Schedule::exponential,
                                                  0.002,
                                                  5000,
                                                  1e-6,
                                                  {1, 0, 0, 0},
                                                  {1, 1, 1, 1},
                                                  {-9, -1, -9, -9}});
    EXPECT_EQ(outcome.status, Status::converged) << outcome.message;
    EXPECT_NEAR(outcome.point[0], 1.25, 1e-6);
    EXPECT_EQ(bits(Point(outcome.point).subspan(1)), bits(std::vector<double>{-1, 0, 0}));
    EXPECT_NEAR(outcome.value - outcome.objective, 1.25 * 1.25 + 2.25, 1e-5);
  }
}

TEST(Descent, L1LeavesExactZerosUnderNoisyGradients) {
  Rows rows(400, 4, 1, 0.5);
  Settings run{
      .start = zeros(), .rate = 0.5, .epochs = 200, .tolerance = 1e-9, .l1 = std::vector(4, 0.1)};
  const Outcome exact = run_alone(whole(rows), run);
  ASSERT_EQ(exact.status, Status::converged);
  run.rate = 0.02;
  run.schedule = Schedule::linear;
  run.epochs = 30;
  run.tolerance = 0;
  const Outcome noisy = run_alone(rows, run);
  EXPECT_NEAR(noisy.value, exact.value, 1e-4);
  EXPECT_EQ(noisy.point[2], 0);
  EXPECT_EQ(noisy.point[3], 0);
}

TEST(Descent, ALineSearchKeepsToTheBox) {
  Formula objective(2, rosenbrock);
  for (const Optimizer optimizer : {Optimizer::lbfgs, Optimizer::plain}) {
    const Outcome outcome = run_alone(objective, {.start = {-1.2, 1},
                                                  .optimizer = optimizer,
                                                  .epochs = 5000,
                                                  .tolerance = 1e-9,
                                                  .upper = {0.5, 9}});
    EXPECT_EQ(outcome.status, Status::converged);
    EXPECT_EQ(outcome.point[0], 0.5);
    EXPECT_NEAR(outcome.point[1], 0.25, 1e-10);
  }
}

TEST(Descent, LbfgsReachesRoundingLevelAtAboutOnePassAStep) {
  for (const double noise : {1.0, 1e-6, 0.0}) {
    Rows rows(120, 60, 1, noise);
    rows.quadratic = true;
    Settings run{.start = std::vector<double>(60),
                 .optimizer = Optimizer::lbfgs,
                 .epochs = 1000,
                 .tolerance = 1e-14};
    const Outcome outcome = run_alone(whole(rows), run);
    EXPECT_EQ(outcome.status, Status::converged) << noise;
    EXPECT_LT(rows.passes, outcome.steps + outcome.steps / 8) << noise;
    std::vector<double> gradient(60);
    double value = 0;
    rows.evaluate(outcome.point, {&value, 1}, gradient);
    EXPECT_EQ(outcome.value, value);
    const std::size_t passes = std::exchange(rows.passes, 0);
    rows.quadratic = false;
    EXPECT_EQ(run_alone(whole(rows), run).status, Status::converged) << noise;
    EXPECT_LT(passes, rows.passes) << noise;
    run.tolerance = 1e-300;
    const Outcome beyond = run_alone(whole(rows), run);
    EXPECT_EQ(beyond.status, Status::stalled) << noise;
    EXPECT_LT(beyond.steps, 2 * outcome.steps) << noise;
  }
}

TEST(Descent, RefusesSettingsThatMakeNoSense) {
  Rows rows(10, 4, 2);
  EXPECT_THROW(run_alone(rows, {.start = zeros(), .optimizer = Optimizer::lbfgs}), ArgumentError);
  EXPECT_THROW(run_alone(rows, {.start = zeros(), .optimizer = Optimizer::adam}), ArgumentError);
  for (const Settings& run : std::vector<Settings>{
           {.start = {0}, .rate = 1},
           {.start = zeros(), .optimizer = Optimizer::lbfgs, .l1 = zeros()},
           {.start = zeros(), .rate = 1, .l2 = {1}},
           {.start = zeros(), .rate = 1, .l1 = {0, 0, -1, 0}},
           {.start = zeros(), .rate = 1, .lower = {0, 1, 0, 0}, .upper = zeros()}}) {
    EXPECT_THROW(run_alone(whole(rows), run), ArgumentError);
  }
}

TEST(Descent, RefusesASnapshotThatDoesNotFit) {
  Rows rows(10, 4, 2);
  const Settings run{.start = zeros(), .rate = 0.1, .epochs = 5};
  Snapshot snapshot;
  const Outcome stopped = run_alone(
      rows, run, {.callback = [&](std::size_t, const Progress& progress, Point, const auto& take) {
        snapshot = take();
        return progress.epoch < 2;
      }});
  EXPECT_EQ(stopped.status, Status::stopped);
  const auto resume = [&](const Settings& settings, const Snapshot& from) {
    return descend(rows, {&settings, 1}, {}, {&from, 1})[0];
  };
  const Settings longer{.start = zeros(), .rate = 0.1, .epochs = 8};
  expect_same(resume(longer, snapshot), run_alone(rows, longer));
  EXPECT_THROW(resume({.start = zeros(), .rate = 0.2, .epochs = 5}, snapshot), DataError);
  EXPECT_THROW(resume({.start = zeros(), .rate = 0.1, .epochs = 1}, snapshot), DataError);
  EXPECT_THROW(resume(run, {}), DataError);
  snapshot.numbers.push_back(0);
  EXPECT_THROW(resume(run, snapshot), DataError);
}

}  // namespace
}  // namespace isograd::test
