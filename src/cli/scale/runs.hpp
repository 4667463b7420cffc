#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <isograd/io/reader.hpp>

#include "measure/loss_trace.hpp"
#include "measure/workload.hpp"

// The runs of a scaling experiment, and all that is worked out from them. Tables and plots are made
// from these alone, so they do not care who measured them, or on how many processes.
namespace isograd::cli::scale {

struct Run {
  // Runs of one sweep share a table.
  std::string sweep = {};
  measure::Workload workload = {};
  Shape shape = {};
  io::Dtype dtype = io::Dtype::f64;
  Isa isa = Isa::reference;
  // Whether the rows were in memory, and not made or read on each pass.
  bool stored = true;
  // Whether the rows grow in proportion to the workers.
  bool weak = false;
  std::size_t ranks = 1;
  // Of each rank.
  std::size_t threads = 1;
  // Whether there were more workers than cores.
  bool oversubscribed = false;

  measure::Timing timing = {};
  std::uint64_t digest = 0;
  // Measured beside it: the textbook loop's time, and what the same workers can do at best.
  std::optional<double> textbook_seconds = {};
  std::optional<double> peak_bytes_per_second = {};
  std::optional<double> peak_operations_per_second = {};
  // Of a whole descent, apart from the timed epochs; with the least MSE that any could reach.
  measure::LossTrace trace = {};
  double least_loss = 0;
  double target_loss = 0;

  std::size_t workers() const { return ranks * threads; }
  double bytes() const;
  double rows_per_second() const;
  double bytes_per_second() const;
  std::optional<double> operations_per_second() const;
  // Of reading or of arithmetic, whichever binds.
  std::optional<double> share_of_limit() const;
  std::optional<double> speed_up_over_textbook() const;
  bool too_small_for_threads() const;
};

// What tells runs apart.
enum class Setting { work, batch, scaling, rows, features, dtype, isa, source, ranks, threads };

inline constexpr Setting all_settings[] = {
    Setting::work,  Setting::batch, Setting::scaling, Setting::rows,  Setting::features,
    Setting::dtype, Setting::isa,   Setting::source,  Setting::ranks, Setting::threads};

std::string_view name(Setting setting);

// The bare value, such as "32"; empty where it does not apply.
std::string value_of(const Run& run, Setting setting);

// The values in words, such as "sgd, 32 features". Those that go without saying are left out.
std::string describe(const Run& run, std::span<const Setting> settings);

using Group = std::vector<const Run*>;

// The settings that have more than one value in the group.
std::vector<Setting> varying(const Group& group);

// The runs that are alike in their sweep and all settings but these, in the order of their first.
// When the workers are free, so are the rows that grow with them.
std::vector<Group> grouped(std::span<const Run> runs, const std::vector<Setting>& free);

// How a run stands among the others.
struct Standing {
  // Against the same run with the fewest workers; absent when there is no other.
  std::optional<double> speed_up;
  std::optional<double> efficiency;
  // Whether all runs of the same problem have one digest; absent when there is no other.
  std::optional<bool> same_bits;
};

// One for each run.
std::vector<Standing> standings(std::span<const Run> runs);

}  // namespace isograd::cli::scale
