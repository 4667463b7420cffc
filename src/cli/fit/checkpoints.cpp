#include "cli/fit/checkpoints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <system_error>

#include <isograd/error.hpp>
#include <isograd/io/model_file.hpp>

#include "cli/signals.hpp"
#include "io/output_path.hpp"

namespace isograd::cli {

namespace fs = std::filesystem;

CheckpointFile::CheckpointFile(std::string path, double seconds, std::optional<std::string> resumed,
                               FileNames other_outputs, const Console& console)
    : path_(std::move(path)),
      seconds_(seconds),
      resumed_(std::move(resumed)),
      other_outputs_(std::move(other_outputs)),
      console_(console) {
  if (io::is_stream_path(path_)) {
    throw ArgumentError("--checkpoint needs a file that can be replaced, not " + path_);
  }
  const io::OutputFile writable(path_);
}

void CheckpointFile::offer(const Checkpoint& state) {
  const std::lock_guard lock(mutex_);
  latest_ = state;
  unwritten_ = true;
  if (!since_writing_) {
    keep_earlier_run();
    write_latest();
    start_stop_monitor();
  } else if (since_writing_->seconds() >= seconds_ || stop_requested()) {
    write_latest();
  }
}

void CheckpointFile::flush() {
  const std::lock_guard lock(mutex_);
  write_latest();
}

void CheckpointFile::write_latest() {
  if (unwritten_) {
    io::write_checkpoint(path_, latest_);
    unwritten_ = false;
    since_writing_.emplace();
  }
}

void CheckpointFile::start_stop_monitor() {
  const auto monitor = [this](const std::stop_token& token) {
    constexpr std::chrono::milliseconds poll_interval(20);
    std::condition_variable_any timer;
    std::unique_lock lock(mutex_);
    while (!stop_requested()) {
      if (timer.wait_for(lock, token, poll_interval, [&] { return token.stop_requested(); })) {
        return;
      }
    }
    try {
      write_latest();
    } catch (const std::exception&) {
      // The next offer() or flush() repeats the write, and reports the error.
      return;
    }
  };
  try {
    stop_monitor_ = std::jthread(monitor);
  } catch (const std::system_error&) {
    // At a process limit, the next offer() writes the state instead.
    return;
  }
}

std::string CheckpointFile::choose_backup_path() const {
  for (std::size_t number = 1;; ++number) {
    std::string backup = fmt::format("{}.{}", path_, number);
    const auto collides = [&](const std::optional<std::string>& output) {
      return output && io::would_overwrite(*output, backup);
    };
    if (!fs::exists(fs::symlink_status(backup)) && std::ranges::none_of(other_outputs_, collides)) {
      return backup;
    }
  }
}

void CheckpointFile::keep_earlier_run() const {
  std::error_code error;
  if (!fs::exists(path_, error) || fs::is_empty(path_, error) ||
      (resumed_ && fs::equivalent(path_, *resumed_, error))) {
    return;
  }
  const std::string copy = choose_backup_path();
  if (!fs::copy_file(path_, copy, error)) {
    if (error != std::errc::file_exists) {
      std::error_code ignored;
      fs::remove(copy, ignored);
    }
    throw IoError(
        fmt::format("cannot keep the earlier {} as {}: {}", path_, copy, error.message()));
  }
  console_.notice(
      fmt::format("the earlier {0} is kept as {1}; --resume {1} goes on from it", path_, copy));
}

}  // namespace isograd::cli
