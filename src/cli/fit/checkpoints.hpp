#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include <isograd/fit.hpp>

#include "cli/distinct_files.hpp"
#include "cli/progress.hpp"

namespace isograd::cli {

// The file of --checkpoint. It takes a run's first state at once, then one every so many seconds,
// and the last as soon as a signal comes or the run is over.
class CheckpointFile {
 public:
  // Fails at once if the file cannot be written. `resumed` is the file of --resume, and
  // `other_outputs` are the files that the run writes later.
  CheckpointFile(std::string path, double seconds, std::optional<std::string> resumed,
                 FileNames other_outputs, const Console& console);

  void offer(const Checkpoint& state);

  // Writes the last state that was offered, unless that is done.
  void flush();

 private:
  // A forgotten --resume must not cost the work in the file, so it is copied to FILE.1, FILE.2, ...
  void keep_earlier_run() const;
  std::string choose_backup_path() const;

  // Requires mutex_.
  void write_latest();

  // A launcher may send SIGKILL a second after SIGTERM, before a long step offers another state. So
  // a thread writes the last state as soon as a stop is requested.
  void start_stop_monitor();

  std::string path_;
  double seconds_;
  std::optional<std::string> resumed_;
  FileNames other_outputs_;
  const Console& console_;
  std::mutex mutex_;
  Checkpoint latest_;
  bool unwritten_ = false;
  std::optional<Stopwatch> since_writing_;
  std::jthread stop_monitor_;
};

}  // namespace isograd::cli
