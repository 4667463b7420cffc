// Counts the program's allocations, and makes chosen ones fail.

#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <optional>
#include <thread>

#include "faults/jobs.hpp"

namespace {

std::atomic<long> allocations = 0;
std::atomic<long> live = 0;
// The value of `allocations` that fails, if any.
std::atomic<long> failing = -1;

void* allocate(std::size_t bytes, std::size_t alignment) {
  void* memory = nullptr;
  if (allocations++ == failing || posix_memalign(&memory, alignment, bytes) != 0) {
    throw std::bad_alloc();
  }
  ++live;
  return memory;
}

void release(void* memory) {
  live -= memory == nullptr ? 0 : 1;
  std::free(memory);
}

}  // namespace

void* operator new(std::size_t bytes) {
  return allocate(bytes, alignof(std::max_align_t));
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
// A sanitizer's own version of this one would not call the first.
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  try {
    return operator new(bytes);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
void operator delete(void* memory) noexcept {
  release(memory);
}
void operator delete(void* memory, std::size_t) noexcept {
  release(memory);
}
void operator delete(void* memory, std::align_val_t) noexcept {
  release(memory);
}
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept {
  release(memory);
}

namespace isograd::test {
namespace {

TEST(Allocation, ARepeatedGradientMakesNone) {
  for (const Shape& shape : {Shape{100, 1}, Shape{40'000, 8, 1, true}, Shape{600, 300}}) {
    Problem<float> problem(shape, 1);
    const Parameters point = Random(1).parameters(shape.features);
    for (const Storage storage : {Storage::row_major, Storage::column_major, Storage::scattered}) {
      const DatasetView<float> data = problem.view(storage);
      for (const Engine& engine : engines({1})) {
        Parameters gradient;
        mse_gradient(engine, data, point, gradient);
        const long before = allocations;
        mse_gradient(engine, data, point, gradient);
        const long made = allocations - before;
        EXPECT_EQ(made, 0) << describe(engine, shape, storage);
      }
    }
  }
}

TEST(Allocation, ThreadsMakeNoneAfterTheirFirstGradient) {
  const Engine engine({.threads = 3});
  const auto rows = Synthetic<double>({.rows = 40'000, .features = 8}).store(engine);
  const Parameters point = Random(1).parameters(8);
  Parameters gradient;
  // Each worker sets up its memory in whichever call it first joins, so only a few calls allocate.
  int allocating_calls = 0;
  for (int call = 0; call < 100; ++call) {
    const long before = allocations;
    mse_gradient(engine, rows, point, gradient);
    allocating_calls += allocations == before ? 0 : 1;
  }
  EXPECT_LE(allocating_calls, 20);
}

// Runs the job with its first allocation failing, then its second, until it needs no more. A new
// thread each time starts with no working memory, and frees all of it at its end.
void fail_each_allocation(const Job& job, const Engine& engine, const Data& data) {
  const Bits expected = job.run(engine, data);
  long failures = 0;
  for (bool reached = true; reached; ++failures) {
    const long live_before = live;
    bool right = false;
    std::thread([&] {
      failing = allocations + failures;
      try {
        right = job.run(engine, data) == expected;
        // A failure may be absorbed, as by a sort that makes do without its buffer.
        reached = allocations > failing;
      } catch (const std::bad_alloc&) {
        right = true;
      }
      failing = -1;
    }).join();
    const long leaked = live - live_before;
    ASSERT_TRUE(right) << job.name << ", allocation " << failures;
    // Workers keep their working memory; there the leak sanitizer is the judge.
    ASSERT_TRUE(leaked == 0 || engine.threads() > 1) << job.name << ", allocation " << failures;
  }
  EXPECT_GT(failures, 1) << job.name;
}

TEST(Allocation, AnyFailureIsBadAllocAndLeaksNothing) {
  Problem<double> problem({300, 2}, 1);
  const Engine engine({.threads = 1});
  for (const Job& job : jobs(2)) {
    fail_each_allocation(job, engine, problem.view());
  }
  const Job minimum{"minimum", [](const Engine&, const Data&) {
                      const Function bowl = [](std::span<const double> v) { return v[0] * v[0]; };
                      return bits(minimize(bowl, {1.0}).point);
                    }};
  fail_each_allocation(minimum, engine, problem.view());
}

TEST(Allocation, AFailureAmongThreadsLeavesTheEngineWorking) {
  const Engine engine({.threads = 3});
  const auto rows = Synthetic<double>({.rows = 40'000, .features = 8}).store(engine);
  fail_each_allocation(jobs(8).front(), engine, rows);
  fail_each_allocation(fit_job("exact fit", {}), engine, rows);
}

}  // namespace
}  // namespace isograd::test
