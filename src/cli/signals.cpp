#include "cli/signals.hpp"

#include <atomic>
#include <cstdint>
#include <ctime>

namespace isograd::cli {
namespace {

// `timeout` signals the process and then its process group; launchers forward signals likewise.
constexpr std::int64_t repeat_window_nanoseconds = 500'000'000;

std::atomic<std::int64_t> first_signal_nanoseconds = 0;
std::atomic<int> received = 0;
std::atomic<bool> stopping = false;
std::atomic<bool> closed = false;

// Async-signal-safe, which std::chrono's clocks are not specified to be.
std::int64_t get_monotonic_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

void install(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void handle_stop_signal(int signal) {
  const std::int64_t now = get_monotonic_nanoseconds();
  std::int64_t first = 0;
  if (first_signal_nanoseconds.compare_exchange_strong(first, now)) {
    received = signal;
    request_stop();
  } else if (now - first > repeat_window_nanoseconds) {
    install(signal, SIG_DFL);
    raise(signal);
  }
}

void watch(int signal, struct sigaction& previous) {
  sigaction(signal, nullptr, &previous);
  // A shell starts background jobs with SIGINT ignored, and expects it to stay so.
  if (previous.sa_handler != SIG_IGN) {
    install(signal, handle_stop_signal);
  }
}

}  // namespace

SignalWatch::SignalWatch() {
  watch(SIGINT, interrupt_);
  watch(SIGTERM, terminate_);
}

SignalWatch::~SignalWatch() {
  // After a signal the handlers stay, since its repeat may not have arrived yet.
  if (stop_signal() == 0) {
    sigaction(SIGINT, &interrupt_, nullptr);
    sigaction(SIGTERM, &terminate_, nullptr);
  }
}

void request_stop() {
  stopping = true;
}

bool stop_requested() {
  return stopping.load(std::memory_order_acquire);
}

int stop_signal() {
  return received.load(std::memory_order_relaxed);
}

void install_signal_handlers() {
  // Handlers rather than SIG_IGN, which child processes would inherit.
  install(SIGPIPE, [](int) { closed = true; });
  install(SIGXFSZ, [](int) {});
  install(SIGCHLD, SIG_DFL);
}

bool pipe_closed() {
  return closed;
}

}  // namespace isograd::cli
