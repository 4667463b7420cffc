#include "cli/scale/runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "cli/timed_data.hpp"

namespace isograd::cli::scale {
namespace {

// Groups by a text, in the order in which each first comes.
template <class Key>
std::vector<Group> grouped_by(std::span<const Run> runs, const Key& key_of) {
  std::map<std::string, std::size_t> places;
  std::vector<Group> groups;
  for (const Run& run : runs) {
    const std::size_t place = places.emplace(key_of(run), groups.size()).first->second;
    groups.resize(places.size());
    groups[place].push_back(&run);
  }
  return groups;
}

// All that may decide a result's bits.
std::string problem_of(const Run& run) {
  constexpr std::array settings{Setting::work, Setting::batch, Setting::rows, Setting::features,
                                Setting::dtype};
  return describe(run, settings) + " " +
         std::string(is_descent(run.workload.work) ? name(run.workload.shuffle) : "");
}

}  // namespace

double Run::bytes() const {
  return static_cast<double>(shape.rows) *
         static_cast<double>(shape.columns() * value_bytes(dtype));
}

double Run::rows_per_second() const {
  return static_cast<double>(shape.rows) * static_cast<double>(workload.passes()) / timing.median;
}

double Run::bytes_per_second() const {
  return bytes() * static_cast<double>(workload.passes()) / timing.median;
}

std::optional<double> Run::operations_per_second() const {
  const std::optional<double> operations = workload.operations(shape);
  return operations ? std::optional(*operations / timing.median) : std::nullopt;
}

std::optional<double> Run::share_of_limit() const {
  if (!peak_bytes_per_second) {
    return std::nullopt;
  }
  const double reading = bytes_per_second() / *peak_bytes_per_second;
  const std::optional<double> operations = operations_per_second();
  return operations && peak_operations_per_second
             ? std::max(reading, *operations / *peak_operations_per_second)
             : reading;
}

std::optional<double> Run::speed_up_over_textbook() const {
  return textbook_seconds ? std::optional(*textbook_seconds / timing.median) : std::nullopt;
}

bool Run::too_small_for_threads() const {
  return threads > 1 && !workload.can_use_threads(shape, value_bytes(dtype));
}

std::string_view name(Setting setting) {
  constexpr std::array<std::string_view, std::size(all_settings)> names{
      "work", "batch", "scaling", "rows", "features", "dtype", "isa", "source", "ranks", "threads"};
  return names[static_cast<std::size_t>(setting)];
}

std::string value_of(const Run& run, Setting setting) {
  switch (setting) {
    case Setting::work:
      return std::string(name(run.workload.work));
    case Setting::batch:
      return run.workload.work == measure::Work::mini_batch
                 ? std::to_string(run.workload.batch_size)
                 : "";
    case Setting::scaling:
      return run.weak ? "weak" : "strong";
    case Setting::rows:
      return std::to_string(run.shape.rows);
    case Setting::features:
      return std::to_string(run.shape.features);
    case Setting::dtype:
      return std::string(dtype_name(run.dtype));
    case Setting::isa:
      return std::string(name(run.isa));
    case Setting::source:
      return run.workload.work == measure::Work::generate ? "" : run.stored ? "stored" : "streamed";
    case Setting::ranks:
      return std::to_string(run.ranks);
    case Setting::threads:
      break;
  }
  return std::to_string(run.threads);
}

std::string describe(const Run& run, std::span<const Setting> settings) {
  std::string words;
  for (const Setting setting : settings) {
    std::string value = value_of(run, setting);
    const bool usual = value == "strong" || (setting == Setting::ranks && run.ranks == 1);
    if (value.empty() || usual) {
      continue;
    }
    const std::string_view noun = name(setting);
    if (setting == Setting::batch) {
      value = fmt::format("batch {}", value);
    } else if (noun.ends_with('s')) {
      value = fmt::format("{} {}", value, noun.substr(0, noun.size() - (value == "1" ? 1 : 0)));
    }
    words += (words.empty() ? "" : ", ") + value;
  }
  return words;
}

std::vector<Setting> varying(const Group& group) {
  std::vector<Setting> settings;
  for (const Setting setting : all_settings) {
    std::string first;
    const auto differs = [&](const Run* run) {
      const std::string value = value_of(*run, setting);
      first = first.empty() ? value : first;
      return !value.empty() && value != first;
    };
    if (std::ranges::any_of(group, differs)) {
      settings.push_back(setting);
    }
  }
  return settings;
}

std::vector<Group> grouped(std::span<const Run> runs, const std::vector<Setting>& free) {
  const auto is_free = [&](Setting setting) { return std::ranges::count(free, setting) > 0; };
  return grouped_by(runs, [&](Run run) {
    if (run.weak && is_free(Setting::threads)) {
      run.shape.rows /= run.workers();
    }
    std::string key = run.sweep;
    for (const Setting setting : all_settings) {
      key.append("|").append(is_free(setting) ? "" : value_of(run, setting));
    }
    return key;
  });
}

std::vector<Standing> standings(std::span<const Run> runs) {
  std::vector<Standing> result(runs.size());
  for (const Group& group : grouped(runs, {Setting::ranks, Setting::threads})) {
    const auto [fewest, most] = std::ranges::minmax(group, {}, &Run::workers);
    if (fewest->workers() == most->workers()) {
      continue;
    }
    for (const Run* run : group) {
      const double speed_up = run->rows_per_second() / fewest->rows_per_second();
      Standing& standing = result[run - runs.data()];
      standing.speed_up = speed_up;
      standing.efficiency =
          speed_up * static_cast<double>(fewest->workers()) / static_cast<double>(run->workers());
    }
  }
  for (const Group& group : grouped_by(runs, problem_of)) {
    const auto [low, high] = std::ranges::minmax(group, {}, &Run::digest);
    for (const Run* run : group) {
      result[run - runs.data()].same_bits =
          group.size() > 1 ? std::optional(low->digest == high->digest) : std::nullopt;
    }
  }
  return result;
}

}  // namespace isograd::cli::scale
