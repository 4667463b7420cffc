#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace isograd::measure {

using Task = std::function<void()>;

// Seconds for one call.
struct Timing {
  double median = 0;
  // The interquartile range, as a share of the median.
  double spread = 0;
  std::size_t samples = 0;
};

// There must be at least one sample.
Timing summarise(std::vector<double> seconds);

// The mean of consecutive calls.
double seconds_of(const Task& task, std::size_t calls = 1);

struct Repeats {
  std::size_t repeats = 7;
  // A shorter task is called again and again, so that a sample lasts about this long.
  double sample_seconds = 2e-3;
  // A task that has used this much time sits out the remaining rounds.
  double task_seconds = 1;
};

// Times the tasks in turn, round after round, so that a change in the machine's speed touches all
// of them alike. A first call warms each up, and counts only if it used all of the task's time.
std::vector<Timing> interleave(std::span<const Task> tasks, const Repeats& repeats = {});

// The same for tasks that the caller times: `time` gives the seconds of one of so many calls.
using Timer = std::function<double(std::size_t task, std::size_t calls)>;
std::vector<Timing> interleave(std::size_t tasks, const Timer& time, const Repeats& repeats);

}  // namespace isograd::measure
