#pragma once

#include <csignal>

namespace isograd::cli {

// While it lives, the first SIGINT or SIGTERM only sets stop_requested(), so that work which polls
// it can end with a result. Repeats within half a second are ignored, and a later one kills. Make
// it after any reading that could block.
class SignalWatch {
 public:
  SignalWatch();
  ~SignalWatch();

  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;

 private:
  struct sigaction interrupt_{};
  struct sigaction terminate_{};
};

// Sets stop_requested() without a signal, as when another MPI rank has received one.
void request_stop();
bool stop_requested();

// The first signal, or 0. Once it is set, the program exits with signal_exit_code(stop_signal())
// whatever its command returns.
int stop_signal();

inline int signal_exit_code(int signal) {
  return 128 + signal;
}

// Makes a write to a closed pipe or beyond RLIMIT_FSIZE fail instead of killing, so that unfinished
// files are removed. Resets SIGCHLD, since ignoring it discards the exit status of child processes.
void install_signal_handlers();
bool pipe_closed();

}  // namespace isograd::cli
