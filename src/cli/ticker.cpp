#include "cli/ticker.hpp"

#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <system_error>

#include "cli/progress.hpp"

namespace isograd::cli {

Ticker::Ticker(const Console& console, const std::string& label) {
  if (isatty(STDERR_FILENO) != 1) {
    return;
  }
  const auto count_seconds = [&console, label](const std::stop_token& stop) {
    ProgressBar bar(console, label + "; seconds so far:");
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any waiting;
    const auto done = [&] { return stop.stop_requested(); };
    for (std::uint64_t seconds = 1; !waiting.wait_for(lock, stop, std::chrono::seconds(1), done);) {
      bar.update(seconds++, 0);
    }
  };
  try {
    thread_ = std::jthread(count_seconds);
  } catch (const std::system_error&) {
    // Under a process limit, the work goes on without the display.
    return;
  }
}

}  // namespace isograd::cli
