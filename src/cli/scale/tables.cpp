#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/scale/report.hpp"
#include "cli/text_table.hpp"
#include "cli/timed_data.hpp"

namespace isograd::cli::scale {
namespace {

using Cells = std::vector<std::string>;

std::string scaled(std::optional<double> value, double unit, const char* suffix = "") {
  return value ? figure_text(*value / unit) + suffix : "";
}

std::string percent(std::optional<double> share) {
  return share ? fmt::format("{:.0f}%", 100 * *share) : "";
}

std::string time_to_loss(const Run& run) {
  if (run.trace.seconds.empty()) {
    return "";
  }
  const std::optional<double> seconds = run.trace.seconds_to(run.target_loss);
  return seconds ? duration_text(*seconds) : "> " + duration_text(run.trace.seconds.back());
}

constexpr std::array figure_headings{"time",    "spread",   "Mrows/s", "GB/s",
                                     "GFLOP/s", "of limit", "vs loop", "efficiency",
                                     "to loss", "digest",   ""};

Cells figures(const Run& run, const Standing& standing) {
  return {
      duration_text(run.timing.median),
      run.timing.samples > 1 ? percent(run.timing.spread) : "",
      scaled(run.rows_per_second(), 1e6),
      scaled(run.bytes_per_second(), 1e9),
      scaled(run.operations_per_second(), 1e9),
      percent(run.share_of_limit()),
      scaled(run.speed_up_over_textbook(), 1, "×"),
      percent(standing.efficiency),
      time_to_loss(run),
      digest_text(run.digest).substr(0, 8),
      fmt::format("{}{}{}", run.oversubscribed ? "*" : "", run.too_small_for_threads() ? "†" : "",
                  standing.same_bits == false ? " DIFFERS" : "")};
}

// Leaves out the columns that have nothing below their heading.
std::string table_of(const std::vector<Cells>& lines, bool starts_with_words) {
  std::vector<Cells> kept(lines.size());
  for (std::size_t column = 0; column < lines.front().size(); ++column) {
    const auto filled = [column](const Cells& line) { return !line[column].empty(); };
    if (std::any_of(lines.begin() + 1, lines.end(), filled)) {
      for (std::size_t line = 0; line < lines.size(); ++line) {
        kept[line].push_back(lines[line][column]);
      }
    }
  }
  TextTable table({starts_with_words ? Align::left : Align::right}, 2);
  for (Cells& line : kept) {
    table.add(std::move(line));
  }
  return table.text();
}

std::string sweep_table(const Group& sweep, std::span<const Run> runs,
                        const std::vector<Standing>& standing) {
  const std::vector<Setting> swept = varying(sweep);
  std::vector<Cells> lines(sweep.size() + 1);
  std::string fixed;
  for (const Setting setting : all_settings) {
    if (std::ranges::count(swept, setting) > 0) {
      lines.front().emplace_back(name(setting));
      for (std::size_t place = 0; place < sweep.size(); ++place) {
        lines[place + 1].push_back(value_of(*sweep[place], setting));
      }
      continue;
    }
    const auto words = [&](const Run* run) { return describe(*run, std::array{setting}); };
    const auto says = [&](const Run* run) { return !words(run).empty(); };
    if (const auto run = std::ranges::find_if(sweep, says); run != sweep.end()) {
      fixed += (fixed.empty() ? "" : ", ") + words(*run);
    }
  }
  lines.front().insert(lines.front().end(), figure_headings.begin(), figure_headings.end());
  for (std::size_t place = 0; place < sweep.size(); ++place) {
    const Cells cells = figures(*sweep[place], standing[sweep[place] - runs.data()]);
    lines[place + 1].insert(lines[place + 1].end(), cells.begin(), cells.end());
  }
  return fmt::format("{}: {}\n{}\n", sweep.front()->sweep, fixed,
                     table_of(lines, !swept.empty() && swept.front() == Setting::work));
}

std::string notes(std::span<const Run> runs, const std::vector<Standing>& standing) {
  TextTable table({Align::left, Align::left});
  const auto note_if = [&](const auto& holds, const char* term, const std::string& meaning) {
    if (std::ranges::any_of(runs, holds)) {
      table.add({term, meaning});
    }
  };
  const auto full_batch = std::ranges::find(runs, measure::Work::full_batch,
                                            [](const Run& run) { return run.workload.work; });
  const auto descends = [](const Run& run) { return is_descent(run.workload.work); };
  const auto stochastic = std::ranges::find_if(runs, [&](const Run& run) {
    return descends(run) && run.workload.work != measure::Work::full_batch;
  });
  std::string epochs;
  for (const auto& run : {full_batch, stochastic}) {
    if (run != runs.end()) {
      epochs += fmt::format("{}{} epoch{} of {}", epochs.empty() ? "" : ", ", run->workload.epochs,
                            run->workload.epochs == 1 ? "" : "s",
                            run == full_batch ? "full-batch" : "a stochastic driver");
    }
  }
  note_if(descends, "time", epochs);
  note_if([](const Run& run) { return run.share_of_limit().has_value(); }, "of limit",
          "of the speed of just reading the data, or of the FMA peak if that binds");
  note_if([](const Run& run) { return run.textbook_seconds.has_value(); }, "vs loop",
          "speed-up over the textbook scalar loop, which has one thread");
  note_if([](const Run& run) { return !run.trace.seconds.empty(); }, "to loss",
          "when a whole descent reached the target: by default, 1% over the least MSE");
  note_if(&Run::oversubscribed, "*", "more threads than cores");
  note_if(&Run::too_small_for_threads, "†", "too few rows in a step to share among threads");

  const auto count = [&](bool same) {
    return std::ranges::count(standing, std::optional(same), &Standing::same_bits);
  };
  if (count(false) > 0) {
    return table.text() + "MISMATCH: runs of one problem differ in their bits.\n";
  }
  return table.text() + (count(true) > 0 ? "Runs of the same problem have identical bits.\n" : "");
}

}  // namespace

std::string tables(std::span<const Run> runs) {
  const std::vector<Standing> standing = standings(runs);
  std::string text;
  for (const Group& sweep : grouped(runs, {std::begin(all_settings), std::end(all_settings)})) {
    text += sweep_table(sweep, runs, standing);
  }
  return text + notes(runs, standing);
}

}  // namespace isograd::cli::scale
