#include "measure/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace isograd::measure {
namespace {

double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], place - static_cast<double>(below));
}

struct Record {
  std::vector<double> samples;
  double latest = 0;
  double spent = 0;
};

}  // namespace

Timing summarise(std::vector<double> seconds) {
  std::sort(seconds.begin(), seconds.end());
  const double median = quantile(seconds, 0.5);
  return {median, (quantile(seconds, 0.75) - quantile(seconds, 0.25)) / median, seconds.size()};
}

double seconds_of(const Task& task, std::size_t calls) {
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t call = 0; call < calls; ++call) {
    task();
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  // A coarse clock may not have ticked.
  return std::max(elapsed.count(), 1e-9) / static_cast<double>(calls);
}

std::vector<Timing> interleave(std::span<const Task> tasks, const Repeats& repeats) {
  const auto time = [&](std::size_t task, std::size_t calls) {
    return seconds_of(tasks[task], calls);
  };
  return interleave(tasks.size(), time, repeats);
}

std::vector<Timing> interleave(std::size_t tasks, const Timer& time, const Repeats& repeats) {
  std::vector<Record> records(tasks);
  for (std::size_t index = 0; index < tasks; ++index) {
    records[index].latest = time(index, 1);
    records[index].spent = records[index].latest;
  }
  for (std::size_t round = 0; round < repeats.repeats; ++round) {
    for (std::size_t index = 0; index < tasks; ++index) {
      Record& record = records[index];
      if (record.spent >= repeats.task_seconds) {
        continue;
      }
      const double calls = std::max(1.0, std::ceil(repeats.sample_seconds / record.latest));
      if (calls > 1) {
        // Brings back the data and the threads that the last task let go cold.
        time(index, 1);
      }
      record.latest = time(index, static_cast<std::size_t>(calls));
      record.samples.push_back(record.latest);
      record.spent += record.latest * calls;
    }
  }
  std::vector<Timing> timings;
  timings.reserve(records.size());
  for (const Record& record : records) {
    timings.push_back(
        summarise(record.samples.empty() ? std::vector{record.latest} : record.samples));
  }
  return timings;
}

}  // namespace isograd::measure
