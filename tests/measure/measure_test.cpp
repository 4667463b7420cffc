#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "measure/digest.hpp"
#include "measure/limits.hpp"
#include "measure/loss_trace.hpp"
#include "measure/textbook.hpp"
#include "measure/workload.hpp"

namespace isograd::measure {
namespace {

std::vector<double> answer_of(const Trial& trial) {
  trial.run();
  return trial.answer();
}

TEST(Textbook, GivesTheGradientWorkedByHand) {
  // At w = (1, −1) and b = 2 the residuals are −2, −1 and 4.
  const std::vector<double> rows{1, 2, 3, 4, 5, 0};
  const std::vector<double> columns{1, 3, 5, 2, 4, 0};
  const std::vector<double> y{3, 2, 3};
  const std::vector<double> point{1, -1, 2};
  for (const Isa isa : available_isas()) {
    for (const auto& data : {DatasetView<double>::row_major(rows, y, 2),
                             DatasetView<double>::column_major(columns, y, 2)}) {
      std::vector<double> gradient(3);
      const Textbook<double> loop(Engine({.isa = isa}), data);
      EXPECT_DOUBLE_EQ(loop.gradient(point.data(), gradient.data()), 7);
      EXPECT_DOUBLE_EQ(gradient[0], 10);
      EXPECT_DOUBLE_EQ(gradient[1], -16.0 / 3);
      EXPECT_DOUBLE_EQ(gradient[2], 2.0 / 3);
    }
  }
}

template <Scalar T>
void expect_same_work(Layout layout, double tolerance) {
  // More rows than one window of the shuffle, with a short last batch.
  const Dataset<T> data =
      Synthetic<T>({.rows = 4500, .features = 5, .noise = 1}).store(Engine(), layout);
  for (const Isa isa : available_isas()) {
    const Engine engine({.isa = isa});
    for (const Work work :
         {Work::gradient, Work::batched, Work::full_batch, Work::mini_batch, Work::sgd}) {
      for (const Shuffle shuffle : {Shuffle::rows, Shuffle::blocks, Shuffle::none}) {
        const Workload workload{work, 0.01, 2, 64, shuffle};
        const std::vector<double> ours = answer_of(engine_trial(engine, data, workload));
        const std::vector<double> theirs =
            answer_of(textbook_trial(engine, data, workload).value_or(Trial()));
        ASSERT_EQ(ours.size(), theirs.size());
        EXPECT_LT(relative_difference(theirs, ours), tolerance)
            << name(isa) << " " << name(work) << " " << name(shuffle);
      }
    }
  }
}

TEST(Textbook, DoesTheSameWorkAsTheLibraryInTheSameOrderOfRows) {
  expect_same_work<double>(Layout::row_major, 1e-12);
  expect_same_work<float>(Layout::column_major, 1e-4);
}

TEST(Textbook, DeclinesWhatItCannotDo) {
  const Synthetic<double> made({.rows = 10});
  Dataset<double> data = made.store(Engine());
  EXPECT_FALSE(textbook_trial(Engine(), made, {}));
  EXPECT_FALSE(textbook_trial(Engine(), data, {Work::fit}));
  data.view.weights = data.view.y;
  EXPECT_FALSE(textbook_trial(Engine(), data, {}));
}

TEST(ReadProbe, ReadsEveryWholeLineOnce) {
  constexpr std::size_t most_words = (std::size_t{17} << 20) / 8;
  const Buffer buffer(most_words * 8);
  auto* words = buffer.as<std::uint64_t>();
  for (std::size_t index = 0; index < most_words; ++index) {
    words[index] = (index + 1) * 0x9e3779b97f4a7c15;
  }
  // The largest is always shared among threads.
  for (const std::size_t lines : {0, 1, 7, 1031, 270'001}) {
    std::uint64_t expected = 0;
    for (std::size_t index = 8; index < 8 + 8 * lines; ++index) {
      expected ^= words[index];
    }
    // Parts of a line hang over at both ends.
    const Bytes region = std::as_bytes(std::span(words + 3, 8 * lines + 7));
    for (const Isa isa : available_isas()) {
      const ReadProbe probe(Engine({.threads = 3, .isa = isa}), {region});
      EXPECT_EQ(probe.bytes(), 64 * lines);
      EXPECT_EQ(probe.run(), expected) << name(isa) << " " << lines;
    }
  }
}

TEST(ReadProbe, CountsATableThatHoldsItsOwnTargetsOnce) {
  const std::vector<float> values(40);
  const auto table = MatrixView<float>::row_major(values.data(), 10, 4);
  const auto joined =
      memory_of(DatasetView<float>{table.column_range(0, 3), table.column_range(3, 1)});
  ASSERT_EQ(joined.size(), 1U);
  EXPECT_EQ(joined[0].size(), 160U);
  const std::span all(values);
  const auto apart = memory_of(DatasetView<float>::row_major(all.first(30), all.last(10), 3));
  ASSERT_EQ(apart.size(), 2U);
  EXPECT_EQ(apart[0].size(), 120U);
  EXPECT_EQ(apart[1].size(), 40U);
}

TEST(Timing, GivesTheMedianAndTheInterquartileRange) {
  const Timing odd = summarise({100, 2, 4, 1, 5});
  EXPECT_EQ(odd.median, 4);
  EXPECT_EQ(odd.spread, 0.75);
  EXPECT_EQ(summarise({1, 3}).median, 2);
  EXPECT_EQ(summarise({7}).spread, 0);
}

TEST(Timing, TakesTasksInTurnAfterWarmingThemUp) {
  std::string calls;
  const std::vector<Task> tasks{[&] { calls += 'a'; }, [&] { calls += 'b'; }};
  EXPECT_EQ(interleave(tasks, {.repeats = 3, .sample_seconds = 0, .task_seconds = 1e9})[1].samples,
            3U);
  EXPECT_EQ(calls, "abababab");
  calls.clear();
  EXPECT_EQ(interleave(tasks, {.repeats = 3, .task_seconds = 0})[0].samples, 1U);
  EXPECT_EQ(calls, "ab");
}

TEST(Digest, SeesEveryBitAndTheOrder) {
  using Values = std::vector<double>;
  const std::uint64_t plain = digest(Values{0.0, 1});
  EXPECT_EQ(digest(Values{0.0, 1}), plain);
  for (const Values& other :
       {Values{-0.0, 1}, {0.0, std::nextafter(1.0, 2.0)}, {1, 0.0}, {0.0, 1, 0.0}}) {
    EXPECT_NE(digest(other), plain);
  }
  EXPECT_EQ(relative_difference(Values{2, -8}, Values{1, -8}), 0.125);
  EXPECT_TRUE(std::isnan(relative_difference(Values{std::nan(""), 1}, Values{1, 1})));
}

TEST(LossTrace, RunsFromTheStartToTheFitsOwnLoss) {
  const std::vector<double> x{1, 2, 3};
  const std::vector<double> y{2, 4, 7};
  const auto data = DatasetView<double>::row_major(x, y, 1);
  FitOptions options = plain_descent(0, 0.05, 40);
  const LossTrace trace = trace_loss(Engine(), data, options, 1e9);
  options.score = true;
  const double last = fit(Engine(), data, options).targets.front().mse;
  EXPECT_DOUBLE_EQ(trace.losses.front(), 23);
  EXPECT_NEAR(trace.losses.back(), last, 1e-12);
  EXPECT_EQ(trace.seconds_to(23), 0);
  EXPECT_GT(trace.seconds_to(1).value_or(0), 0);
  EXPECT_FALSE(trace.seconds_to(last / 2));
  // With no time, it stops after one step: w = 31/30 and b = 13/30.
  EXPECT_NEAR(trace_loss(Engine(), data, options, 0).losses.back(), (256 + 2025 + 10816) / 2700.0,
              1e-12);
}

}  // namespace
}  // namespace isograd::measure
