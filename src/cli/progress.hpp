#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include <isograd/descent.hpp>

#include "cli/console.hpp"

namespace isograd::cli {

// A bar on standard error, only on a terminal and only once the work has lasted half a second.
// It wipes itself when it dies, so let it die before printing. For one thread at a time.
class ProgressBar {
 public:
  ProgressBar(const Console& console, std::string label);
  ~ProgressBar();

  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // A total of 0 means that it is unknown.
  void update(std::uint64_t done, std::uint64_t total, std::optional<double> value = {});

  // For a descent: shows its progress, and ends it once stop_requested().
  Callback callback();

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  bool enabled_;
  bool drawn_ = false;
  Clock::time_point next_draw_;
};

// Wall-clock time since it was made.
class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace isograd::cli
