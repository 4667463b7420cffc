#include <fmt/core.h>
#include <unistd.h>

#include "cli/system/shell.hpp"

namespace isograd::test {
namespace {

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
constexpr bool has_address_sanitizer = true;
#else
constexpr bool has_address_sanitizer = false;
#endif

class ThreadLimit : public ShellTest {
 protected:
  // A command prefix that allows `task_count` processes and threads. Root is exempt from the limit,
  // so it changes to an unused user. The leak sanitizer would need a thread of its own.
  static std::string make_process_limit_prefix(int task_count) {
    const std::string prefix =
        fmt::format("LSAN_OPTIONS=detect_leaks=0 prlimit --nproc={}", task_count);
    return geteuid() == 0 ? fmt::format("{} setpriv --reuid={}", prefix, 30'000 + getpid() % 30'000)
                          : prefix;
  }

  // Runs `fit` on 64 threads after `prefix`, expects the result of one thread, and returns the
  // thread count that it reports.
  double run_limited_fit(const std::string& prefix, const std::string& fit) const {
    SCOPED_TRACE(prefix + " " + fit);
    const Outcome outcome = run_script(prefix + " \"$isograd\" " + fit + " --json --threads 64");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
    const Outcome expected = run_script("\"$isograd\" " + fit + " --json --threads 1");
    EXPECT_EQ(parameters(outcome.json()), parameters(expected.json()));
    const double thread_count = outcome.json()["threads"].number();
    EXPECT_EQ(outcome.errors.contains(fmt::format("thread count was reduced to {} ", thread_count)),
              thread_count < 64);
    return thread_count;
  }

  const std::string exact_fit = "fit synthetic:rows=1e5,features=8 --residence stream";
  // Prefetches rows in a background job.
  const std::string descent = exact_fit + " --driver sgd --shuffle blocks --epochs 1";
  // Keeps several engines alive at once.
  const std::string verify =
      " \"$isograd\" verify synthetic:rows=2e4,features=8 --threads 2,3,8,64";
};

TEST_F(ThreadLimit, AnAddressSpaceLimitReducesTheThreadCount) {
  if (has_address_sanitizer) {
    GTEST_SKIP() << "the address sanitizer reserves terabytes of address space";
  }
  // The limit is too small for the parser's buffers of 64 threads.
  run_json({"generate", folder / "table.csv", "--rows", "2e5", "--features", "8"});
  EXPECT_EQ(run_limited_fit("ulimit -v 150000;", "fit table.csv"), 1);
  const double thread_count = run_limited_fit("ulimit -v 1000000;", exact_fit);
  EXPECT_GT(thread_count, 1);
  EXPECT_LT(thread_count, 64);
  EXPECT_LT(run_limited_fit("ulimit -v 400000;", descent), 64);
  EXPECT_LT(run_limited_fit("ulimit -d 200000;", exact_fit), 64);
  EXPECT_EQ(run_limited_fit("ulimit -v 64000000;", exact_fit), 64);
  const Outcome verified = run_script("ulimit -v 1500000;" + verify);
  EXPECT_EQ(verified.exit_code, 0) << verified.errors;
}

TEST_F(ThreadLimit, AProcessLimitReducesTheThreadCount) {
  if (run_script(make_process_limit_prefix(1) + " \"$isograd\" --version").exit_code != 0) {
    GTEST_SKIP() << "prlimit or setpriv cannot run the program";
  }
  EXPECT_EQ(run_limited_fit(make_process_limit_prefix(1), exact_fit), 1);
  EXPECT_EQ(run_limited_fit(make_process_limit_prefix(1), descent), 1);
  // An ordinary user's other processes count too, so larger limits would not be repeatable.
  if (geteuid() == 0) {
    for (const int task_count : {3, 8, 40}) {
      const double thread_count = run_limited_fit(make_process_limit_prefix(task_count), exact_fit);
      EXPECT_GT(thread_count, 1);
      EXPECT_LE(thread_count, task_count);
    }
    EXPECT_EQ(run_limited_fit(make_process_limit_prefix(100), exact_fit), 64);
    const Outcome verified = run_script(make_process_limit_prefix(12) + verify);
    EXPECT_EQ(verified.exit_code, 0) << verified.errors;
  }
}

TEST_F(ThreadLimit, TheCpuQuotaSetsOnlyTheDefault) {
  // The child sees this directory as /sys/fs/cgroup, in a mount namespace of its own.
  std::filesystem::create_directories(folder / "cgroup/cpu");
  put("cgroup/cpu.max", "50000 100000\n");
  put("cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  put("cgroup/cpu/cpu.cfs_period_us", "100000\n");
  const std::string prefix =
      R"(unshare --map-root-user --mount sh -c 'mount --bind cgroup /sys/fs/cgroup && exec "$@"' sh )";
  if (run_script(prefix + "true").exit_code != 0) {
    GTEST_SKIP() << "mount namespaces are not available";
  }
  const std::string fit = prefix + "\"$isograd\" " + exact_fit + " --json";
  EXPECT_EQ(run_script(fit).json()["threads"].number(), 1);
  EXPECT_EQ(run_script(fit + " --threads 3").json()["threads"].number(), 3);
}

}  // namespace
}  // namespace isograd::test
