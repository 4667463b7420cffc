#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "cli/signals.hpp"
#include "cli/text_table.hpp"

namespace isograd::cli {
namespace {

constexpr std::chrono::milliseconds first_delay(500);
constexpr std::chrono::milliseconds redraw_delay(100);
constexpr int bar_width = 24;
constexpr const char* wipe_line = "\r\x1b[K";

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(const Console& console, std::string label)
    : label_(std::move(label)),
      enabled_(!console.quiet() && isatty(STDERR_FILENO) == 1),
      next_draw_(Clock::now() + first_delay) {}

ProgressBar::~ProgressBar() {
  if (drawn_) {
    write_standard_error(wipe_line);
  }
}

void ProgressBar::update(std::uint64_t done, std::uint64_t total, std::optional<double> value) {
  if (!enabled_ || Clock::now() < next_draw_) {
    return;
  }
  next_draw_ = Clock::now() + redraw_delay;
  std::string line = printable(label_);
  if (total == 0) {
    line += fmt::format(" {}", done);
  } else {
    const double share = static_cast<double>(std::min(done, total)) / static_cast<double>(total);
    const std::string filled(static_cast<std::size_t>(share * bar_width), '#');
    line += fmt::format(" [{:-<{}}] {}/{}", filled, bar_width, done, total);
  }
  if (value) {
    line += "  value " + rounded(*value, 6);
  }
  // A line that wraps cannot be wiped.
  write_standard_error(wipe_line + line.substr(0, terminal_columns() - 1));
  drawn_ = true;
}

Callback ProgressBar::callback() {
  return [this](const Progress& progress) {
    update(progress.step, progress.total_steps, progress.value);
    return !stop_requested();
  };
}

}  // namespace isograd::cli
