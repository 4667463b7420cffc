// What a caller may do around the library: share an engine, call from its own tasks, throw, change
// the floating-point mode, and confine the process to some cores.

#include <gtest/gtest.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <sched.h>

#include <atomic>
#include <cfenv>
#include <cstdlib>
#include <limits>
#include <thread>

#include "faults/jobs.hpp"
#include "runtime/parallel.hpp"

namespace isograd::test {
namespace {

// Not a std::exception, so that nothing on the way can rebuild it.
struct CallersOwn {};

class Caller : public testing::Test {
 protected:
  // Enough rows that every pass is shared between threads.
  static constexpr Shape shape{40'000, 8};

  Caller() {
    const Engine serial({.threads = 1});
    for (const Job& job : all) {
      expected.push_back(job.run(serial, rows.view));
    }
  }

  void expect_result(std::size_t job, const Data& data) const {
    EXPECT_TRUE(all[job].run(engine, data) == expected[job]) << all[job].name;
  }

  const Engine engine{{.threads = 3}};
  const Synthetic<double> synthetic{{.rows = shape.rows, .features = shape.features}};
  const Dataset<double> rows = synthetic.store(engine);
  const std::vector<Job> all = jobs(shape.features);
  std::vector<Bits> expected;
};

// Gives the synthetic rows, through the library, until its reads are used up.
class FailingSource : public RowSource<double> {
 public:
  FailingSource(const Synthetic<double>& rows, Engine engine, bool parallel, long reads)
      : rows_(rows), engine_(std::move(engine)), parallel_(parallel), reads_(reads) {}

  Shape shape() const override { return Data(rows_).shape(); }
  bool thread_safe() const override { return parallel_; }

  void read(std::size_t first, std::size_t count, double* table) const override {
    if (--reads_ < 0) {
      throw CallersOwn{};
    }
    rows_.fill(engine_, first, count, table);
  }

 private:
  const Synthetic<double>& rows_;
  Engine engine_;
  bool parallel_;
  mutable std::atomic<long> reads_;
};

TEST_F(Caller, SharesOneEngineBetweenThreads) {
  std::vector<std::thread> threads(5);
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    threads[thread] = std::thread([this, thread] {
      for (std::size_t turn = 0; turn < all.size(); ++turn) {
        expect_result((thread + turn) % all.size(), rows);
      }
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
}

TEST_F(Caller, CallsFromItsOwnTasks) {
  tbb::task_arena(6).execute([&] {
    tbb::parallel_for(std::size_t{0}, 2 * all.size(), [&](std::size_t task) {
      expect_result(task / 2, task % 2 == 0 ? Data(rows) : Data(synthetic));
    });
  });
}

TEST_F(Caller, GetsWholeResultsInACancelledGroup) {
  tbb::task_group group;
  std::size_t ran = 0;
  group.run_and_wait([&] {
    group.cancel();
    for (; ran < all.size(); ++ran) {
      expect_result(ran, rows);
    }
    runtime::Background background(engine);
    background.start([&] { ++ran; });
    background.wait();
  });
  EXPECT_EQ(ran, all.size() + 1);
}

TEST_F(Caller, GetsBackWhatItsSourceThrows) {
  for (const bool parallel : {false, true}) {
    for (std::size_t job = 0; job < all.size(); ++job) {
      for (const long reads : {0, 1}) {
        const FailingSource source(synthetic, engine, parallel, reads);
        EXPECT_THROW(all[job].run(engine, source), CallersOwn) << all[job].name;
      }
      expect_result(job, rows);
    }
  }
}

TEST_F(Caller, UsesTheEngineInsideItsSourceAndItsCallback) {
  for (const bool parallel : {false, true}) {
    expect_result(0, FailingSource(synthetic, engine, parallel, std::numeric_limits<long>::max()));
  }
  FitOptions options{.epochs = 3, .gradient = GradientMethod::stream};
  const Bits undisturbed = bits(fit(engine, rows, options));
  options.callback = [&](const Progress&) {
    expect_result(0, rows);
    return true;
  };
  EXPECT_EQ(bits(fit(engine, rows, options)), undisturbed);
}

TEST_F(Caller, GetsBackWhatItsCallbacksThrow) {
  for (const Driver driver : {Driver::full_batch, Driver::mini_batch, Driver::sgd}) {
    FitOptions options{.driver = driver, .epochs = 2};
    options.callback = [](const Progress&) -> bool { throw CallersOwn{}; };
    EXPECT_THROW(fit(engine, rows, options), CallersOwn);
    options.callback = [](const Progress&) { return false; };
    options.on_checkpoint = [](const Checkpoint&) { throw CallersOwn{}; };
    EXPECT_THROW(fit(engine, rows, options), CallersOwn);
  }
  const Function function = [](std::span<const double> point) {
    return point[5] == 1 ? point[0] : throw CallersOwn{};
  };
  const std::vector<double> point(8, 1);
  const DerivativeOptions threaded{.engine = engine, .thread_safe = true};
  EXPECT_THROW(gradient(function, point, threaded), CallersOwn);
  EXPECT_THROW(hessian(function, point, threaded), CallersOwn);
  EXPECT_THROW(minimize(function, point, {.derivative = threaded}), CallersOwn);
  expect_result(0, rows);
}

// Changes the thread's floating-point mode while it lives.
class ChangedMode {
 public:
  ChangedMode(int rounding, bool flush_to_zero) {
    std::fegetenv(&saved_);
    std::fenv_t changed = saved_;
#if defined(__x86_64__)
    changed.__mxcsr |= flush_to_zero ? 0x8040 : 0;
#elif defined(__aarch64__)
    changed.__fpcr |= flush_to_zero ? 1 << 24 : 0;
#endif
    std::fesetenv(&changed);
    std::fesetround(rounding);
  }

  ~ChangedMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

// Differs between any two modes.
Bits signs_of_the_mode() {
  const volatile double tiny = 1e-30;
  const volatile double smallest_normal = std::numeric_limits<double>::min();
  return bits(std::vector<double>{1 + tiny, 1 - tiny, tiny - 1, smallest_normal / 2});
}

// The entry points that take no data.
Bits without_data(const Engine& engine) {
  const Function bowl = [](std::span<const double> v) { return v[0] * v[0] / 3 + v[1] * v[1] / 7; };
  const std::vector<double> point{0.3, 0.7};
  const DerivativeOptions threaded{.engine = engine, .thread_safe = true};
  const Synthetic<double> synthetic({.rows = 4, .features = 2, .condition = 10, .offset = 0.1});
  std::vector<double> values(12);
  synthetic.fill(engine, 0, 4, values.data());
  for (const std::vector<double>& more :
       {gradient(bowl, point, threaded).values, hessian(bowl, point, threaded).values,
        minimize(bowl, point).point}) {
    values.insert(values.end(), more.begin(), more.end());
  }
  values.push_back(derivative([](double x) { return 1 / x; }, 0.3).value);
  return bits(values);
}

TEST_F(Caller, KeepsItsFloatingPointModeAndGetsTheSameBits) {
  Problem<double> subnormal(shape, 1);
  for (double& value : subnormal.values) {
    value *= 1e-160;
  }
  const auto subnormal_loss = [&](const Engine& on) {
    const Parameters zero{std::vector<double>(shape.features), 0};
    return bits(mse(on, subnormal.view(Storage::one_table), zero), {});
  };
  const Bits expected_loss = subnormal_loss(engine);
  ASSERT_EQ(std::fpclassify(std::bit_cast<double>(expected_loss.back())), FP_SUBNORMAL);
  const Bits expected_without_data = without_data(engine);
  const Bits standard = signs_of_the_mode();

  for (const int rounding : {FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    const ChangedMode mode(rounding, rounding != FE_UPWARD);
    const Bits changed = signs_of_the_mode();
    ASSERT_NE(changed, standard);
    // An arena hands the mode that it was made under to its threads.
    for (const Engine& made_in_mode : {Engine({.threads = 1}), Engine({.threads = 3})}) {
      for (std::size_t job = 0; job < all.size(); ++job) {
        EXPECT_TRUE(all[job].run(made_in_mode, rows) == expected[job]) << all[job].name;
      }
      EXPECT_EQ(subnormal_loss(made_in_mode), expected_loss);
      EXPECT_EQ(without_data(made_in_mode), expected_without_data);
    }
    EXPECT_THROW(fit(engine, FailingSource(synthetic, engine, true, 1)), CallersOwn);
    EXPECT_EQ(signs_of_the_mode(), changed);
  }
}

// In a process that may use one core: exits with 0 if isograd sees that, and stays there.
[[noreturn]] void run_on_one_core() {
  const int core = sched_getcpu();
  std::atomic<bool> strayed = available_cores() != 1 || Engine().threads() != 1;
  const ThreadAllowance allowance(4);
  runtime::parallel_for(Engine({.threads = 4}), 1000, [&](std::size_t) {
    std::this_thread::yield();
    if (sched_getcpu() != core) {
      strayed = true;
    }
  });
  std::_Exit(strayed ? 1 : 0);
}

TEST(Affinity, IsRespected) {
  // oneTBB reads the process's cores once, so the child must inherit them before it starts.
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  EXPECT_EXIT(run_on_one_core(), testing::ExitedWithCode(0), "");
  sched_setaffinity(0, sizeof all, &all);
}

}  // namespace
}  // namespace isograd::test
