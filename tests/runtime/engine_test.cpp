#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <string>
#include <thread>
#include <vector>

#include <isograd/engine.hpp>
#include <isograd/error.hpp>

#include "runtime/parallel.hpp"
#include "support/wait_until.hpp"

namespace isograd {
namespace {

TEST(Engine, RefusesZeroThreadsAndAnInstructionSetThatTheCpuLacks) {
  EXPECT_THROW(Engine({.threads = 0}), ArgumentError);
  const std::vector<Isa> available = available_isas();
  const bool has_neon = std::count(available.begin(), available.end(), Isa::neon) > 0;
  EXPECT_THROW(Engine({.isa = has_neon ? Isa::avx2 : Isa::neon}), ArgumentError);
  EXPECT_EQ(Engine().isa(), available.back());
}

TEST(ParallelFor, VisitsEachIndexOnce) {
  for (const std::size_t threads : {1, 2, 3, 8}) {
    for (const std::size_t count : {0, 1, 2, 7, 1000}) {
      std::vector<std::atomic<int>> visits(count);
      runtime::parallel_for(Engine({.threads = threads}), count,
                            [&](std::size_t index) { ++visits[index]; });
      EXPECT_EQ(static_cast<std::size_t>(std::count(visits.begin(), visits.end(), 1)), count);
    }
  }
}

TEST(ParallelFor, ConcurrentEnginesEachGetAllOfTheirThreads) {
  // The second round reuses the arenas of the first.
  for (int round = 0; round < 2; ++round) {
    std::atomic<int> running_count = 0;
    const auto occupy_threads = [&] {
      runtime::parallel_for(Engine({.threads = 3}), 3, [&](std::size_t) {
        ++running_count;
        EXPECT_TRUE(test::wait_until([&] { return running_count == 6; }));
      });
    };
    const std::jthread other_caller(occupy_threads);
    occupy_threads();
  }
}

TEST(ParallelFor, ThrowsWhatASerialLoopWould) {
  const Engine engine({.threads = 8});
  for (int repeat = 0; repeat < 50; ++repeat) {
    try {
      runtime::parallel_for(engine, 200, [](std::size_t index) {
        if (index % 25 == 24) {
          throw DataError(std::to_string(index));
        }
      });
      FAIL() << "nothing was thrown";
    } catch (const DataError& error) {
      EXPECT_STREQ(error.what(), "24");
    }
  }
}

TEST(ParallelFor, RoundsToNearestAndRestoresTheCallersMode) {
  const auto rounds_up = [] {
    const volatile double tiny = 1e-30;
    const volatile double sum = 1.0 + tiny;
    return sum > 1.0;
  };
  std::fesetround(FE_UPWARD);
  std::atomic<int> rounded_up = 0;
  runtime::parallel_for(Engine({.threads = 3}), 64,
                        [&](std::size_t) { rounded_up += rounds_up() ? 1 : 0; });
  const bool restored = rounds_up();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(rounded_up, 0);
  EXPECT_TRUE(restored);
}

TEST(Background, RunsTheJobAndHandsBackItsException) {
  for (const std::size_t threads : {1, 2}) {
    runtime::Background background(Engine({.threads = threads}));
    int value = 0;
    background.start([&] { value = 7; });
    background.wait();
    EXPECT_EQ(value, 7);
    background.start([] { throw IoError("gone"); });
    EXPECT_THROW(background.wait(), IoError);
  }
}

}  // namespace
}  // namespace isograd
