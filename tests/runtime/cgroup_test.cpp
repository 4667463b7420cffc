#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include "runtime/resource_limits.hpp"

namespace isograd::runtime {
namespace {

namespace fs = std::filesystem;

// A directory tree in place of /proc and /sys.
class Cgroup : public testing::Test {
 protected:
  ~Cgroup() override { fs::remove_all(root); }

  void write_file(const std::string& path, const std::string& text) const {
    fs::create_directories(fs::path(root + path).parent_path());
    std::ofstream(root + path) << text << '\n';
  }

  void set_memberships(const std::string& lines) const { write_file("/proc/self/cgroup", lines); }

  void set_limit(const std::string& path, const std::string& text) const {
    write_file("/sys/fs/cgroup" + path, text);
  }

  const std::string root = testing::TempDir() + "isograd-cgroup-" + std::to_string(getpid());
};

TEST_F(Cgroup, MissingFilesMeanNoLimit) {
  EXPECT_EQ(read_cgroup_cpu_quota(root), unlimited);
  set_memberships("4:memory:/job\n1:cpu:/job\n0::/job");
  EXPECT_EQ(read_cgroup_cpu_quota(root), unlimited);
  EXPECT_EQ(read_cgroup_memory_limit(root), unlimited);
}

TEST_F(Cgroup, V2QuotaIsRoundedUp) {
  set_memberships("0::/");
  for (const auto& [text, expected] : {std::pair<std::string, std::uint64_t>{"200000 100000", 2},
                                       {"250000 100000", 3},
                                       {"1000 100000", 1},
                                       {"200000 50000", 4},
                                       {"max 100000", unlimited},
                                       {"200000 0", unlimited},
                                       {"200000", unlimited},
                                       {"", unlimited}}) {
    set_limit("/cpu.max", text);
    EXPECT_EQ(read_cgroup_cpu_quota(root), expected) << text;
  }
}

TEST_F(Cgroup, OnlyAncestorsApply) {
  set_memberships("0::/pods/pod:a b/job");
  set_limit("/pods/pod:a b/cpu.max", "400000 100000");
  set_limit("/pods/pod:a b/job/cpu.max", "max 100000");
  set_limit("/pods/pod:a b/job/child/cpu.max", "100000 100000");
  set_limit("/pods/sibling/cpu.max", "100000 100000");
  EXPECT_EQ(read_cgroup_cpu_quota(root), 4U);
}

TEST_F(Cgroup, V1ControllersAreMatchedByWholeName) {
  set_memberships("5:cpuset:/other\n4:blkio,memory:/job\n3:cpuacct,cpu:/job\n0::/");
  for (const auto& [cgroup, quota] : {std::pair<std::string, std::string>{"/cpu", "-1"},
                                      {"/cpu/job", "150000"},
                                      {"/cpu/other", "1000"}}) {
    set_limit(cgroup + "/cpu.cfs_quota_us", quota);
    set_limit(cgroup + "/cpu.cfs_period_us", "50000");
  }
  set_limit("/memory/memory.limit_in_bytes", "9223372036854771712");
  set_limit("/memory/job/memory.limit_in_bytes", "1048576");
  EXPECT_EQ(read_cgroup_cpu_quota(root), 3U);
  EXPECT_EQ(read_cgroup_memory_limit(root), 1048576U);
  set_limit("/cpu/job/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(read_cgroup_cpu_quota(root), unlimited);
}

TEST_F(Cgroup, AContainerCgroupMountedAsTheRootApplies) {
  set_memberships("3:cpu,cpuacct:/docker/0123abcd");
  set_limit("/cpu/cpu.cfs_quota_us", "200000");
  set_limit("/cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(read_cgroup_cpu_quota(root), 2U);
}

TEST_F(Cgroup, TheSmallestLimitOfARandomHierarchyApplies) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 30; ++trial) {
    fs::remove_all(root);
    std::uint64_t expected_cpu_count = unlimited;
    std::uint64_t expected_bytes = unlimited;
    std::string cgroup;
    for (int depth = 0; depth <= trial % 6; ++depth) {
      cgroup += depth == 0 ? "" : "/level";
      const bool limited = random() % 2 == 0;
      const std::uint64_t limit = 1000 + random() % 5'000'000;
      const std::string text = limited ? std::to_string(limit) : "max";
      set_limit(cgroup + "/cpu.max", text + " 100000");
      set_limit(cgroup + "/memory.max", text);
      if (limited) {
        const double cpu_count = std::ceil(static_cast<double>(limit) / 1e5);
        expected_cpu_count = std::min(expected_cpu_count, static_cast<std::uint64_t>(cpu_count));
        expected_bytes = std::min(expected_bytes, limit);
      }
    }
    set_memberships("0::" + (cgroup.empty() ? "/" : cgroup));
    EXPECT_EQ(read_cgroup_cpu_quota(root), expected_cpu_count) << "trial " << trial;
    EXPECT_EQ(read_cgroup_memory_limit(root), expected_bytes) << "trial " << trial;
  }
}

}  // namespace
}  // namespace isograd::runtime
