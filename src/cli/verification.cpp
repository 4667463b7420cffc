#include "cli/verification.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/text_table.hpp"
#include "cli/timed_data.hpp"

namespace isograd::cli {
namespace {

std::optional<double> speed_up(const WorkCheck& check, const measure::Timing& timing) {
  return check.textbook ? std::optional(check.textbook->timing.median / timing.median)
                        : std::nullopt;
}

// A time, and its speed-up over the textbook loop in a width of its own.
std::string time_cell(const WorkCheck& check, const measure::Timing& timing) {
  const std::optional<double> ratio = speed_up(check, timing);
  return duration_text(timing.median) + (ratio ? fmt::format(" {:>4}×", figure_text(*ratio)) : "");
}

std::string length_of(const measure::Workload& workload) {
  if (!is_descent(workload.work)) {
    return "1 pass";
  }
  return fmt::format("{} epoch{}", workload.epochs, workload.epochs == 1 ? "" : "s");
}

}  // namespace

std::size_t Verification::mismatches() const {
  std::size_t count = 0;
  for (const WorkCheck& check : checks) {
    count += std::ranges::count_if(check.runs, [&](auto& run) { return !check.matches(run); });
  }
  return count;
}

int Verification::exit_code() const {
  return mismatches() == 0 ? exit_success : exit_no_answer;
}

std::string Verification::text() const {
  TextTable table;
  const auto add_line = [&](std::string label, const auto& cell_of, std::string last = "") {
    std::vector<std::string> cells{std::move(label)};
    for (const WorkCheck& check : checks) {
      cells.emplace_back(cell_of(check));
    }
    cells.push_back(std::move(last));
    table.add(std::move(cells));
  };
  add_line("", [](const WorkCheck& check) { return name(check.workload.work); }, "bits");
  add_line("", [](const WorkCheck& check) { return length_of(check.workload); });
  const bool has_textbook = checks.front().textbook.has_value();
  if (has_textbook) {
    add_line("textbook loop", [](const WorkCheck& check) {
      return check.textbook ? time_cell(check, check.textbook->timing) : "";
    });
  }
  std::string faults;
  const std::vector<EngineRun>& engines = checks.front().runs;
  for (std::size_t place = 0; place < engines.size(); ++place) {
    const std::string label =
        fmt::format("{}, {} thread{}", name(engines[place].isa), engines[place].threads,
                    engines[place].threads > 1 ? "s" : "");
    bool same = true;
    for (const WorkCheck& check : checks) {
      if (!check.matches(check.runs[place])) {
        same = false;
        faults += fmt::format("MISMATCH: {} on {} differs from the reference.\n",
                              name(check.workload.work), label);
      }
    }
    add_line(
        label, [&](const WorkCheck& check) { return time_cell(check, check.runs[place].timing); },
        place == 0 ? ""
        : same     ? "same"
                   : "DIFFER");
  }
  std::string notes = "The textbook loop is left out: it needs rows in memory, without weights.\n";
  if (has_textbook) {
    add_line("largest difference", [](const WorkCheck& check) {
      return check.textbook ? rounded(check.textbook->difference, 2) : "";
    });
    notes =
        "Speed-ups (×) and the relative difference are against the textbook scalar loop,\n"
        "which adds in another order. Bits are against the scalar reference.\n";
  }
  const std::string verdict = fmt::format("All {} results have exactly the reference's bits.\n",
                                          checks.size() * (engines.size() - 1));
  return table.text() + "\n" + notes + (faults.empty() ? verdict : faults);
}

Json Verification::json() const {
  std::vector<Json> entries;
  for (const WorkCheck& check : checks) {
    std::vector<Json> runs;
    runs.reserve(check.runs.size());
    for (const EngineRun& run : check.runs) {
      runs.push_back(Json::object({{"isa", name(run.isa)},
                                   {"threads", run.threads},
                                   {"seconds", run.timing.median},
                                   {"speed_up", speed_up(check, run.timing)},
                                   {"digest", digest_text(run.digest)},
                                   {"identical", check.matches(run)}}));
    }
    Json& entry = entries.emplace_back(Json::object({{"work", name(check.workload.work)}}));
    if (is_descent(check.workload.work)) {
      entry.add("epochs", check.workload.epochs).add("learning_rate", check.workload.rate);
    }
    entry
        .add("textbook", check.textbook ? Json::object({{"seconds", check.textbook->timing.median},
                                                        {"difference", check.textbook->difference}})
                                        : Json())
        .add("runs", runs);
  }
  return Json::object({{"identical", mismatches() == 0}, {"checks", entries}});
}

}  // namespace isograd::cli
