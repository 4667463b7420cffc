#include "cli/timed_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include <isograd/error.hpp>

#include "data/inspect.hpp"
#include "io/system.hpp"

namespace isograd::cli {

io::Residence residence_for_timing(io::Residence asked, double bytes) {
  if (asked != io::Residence::automatic) {
    return asked;
  }
  return 2 * bytes <= static_cast<double>(io::memory_budget()) ? io::Residence::memory
                                                               : io::Residence::stream;
}

LoadedData load_for_timing(const Engine& engine, DataChoice choice, const Console& console) {
  if (const std::optional<SyntheticRecipe> recipe = choice.synthetic()) {
    const std::size_t row_bytes =
        (recipe->options.features + 1) * value_bytes(recipe->dtype.value_or(io::Dtype::f64));
    choice.reading.residence =
        residence_for_timing(choice.reading.residence, static_cast<double>(recipe->options.rows) *
                                                           static_cast<double>(row_bytes));
  }
  LoadedData data = choice.load(engine);
  if (data.shape().targets != 1) {
    throw ArgumentError(fmt::format("expected one target, not {}", data.shape().targets));
  }
  if (!data.truth()) {
    data::with_source(data.data(), [&](const data::Source& source) {
      data::require_usable_values(engine, source, data.schema().feature_names());
    });
  }
  for (const std::string& notice : data.notices()) {
    console.notice(notice);
  }
  return data;
}

measure::Workload usual_descent(const Engine& engine, const LoadedData& data) {
  double rate = 1;
  if (data.truth()) {
    // Normal rows have no outliers, so the first stand for all.
    RowBlock sample;
    const std::size_t rows = std::max<std::size_t>(1, (1 << 17) / data.shape().columns());
    data.append_rows(engine, 0, std::min(rows, data.shape().rows), sample);
    rate = measure::stable_rate(sample.view());
  } else {
    data.for_each_block(engine, [&](const DatasetView<double>& block, std::size_t) {
      rate = std::min(rate, measure::stable_rate(block));
    });
  }
  return {.rate = std::max(rate, std::numeric_limits<double>::min()),
          .shuffle = data.in_memory() ? Shuffle::rows : Shuffle::blocks};
}

std::uint64_t usual_epochs(measure::Work work) {
  return work == measure::Work::full_batch ? 5 : 1;
}

std::vector<std::uint64_t> thread_ladder() {
  std::vector<std::uint64_t> counts;
  for (std::uint64_t threads = 1; threads < available_cores(); threads *= 2) {
    counts.push_back(threads);
  }
  counts.push_back(available_cores());
  return counts;
}

std::string duration_text(double seconds) {
  for (const auto& [size, unit] : {std::pair{1.0, "s"}, {1e-3, "ms"}, {1e-6, "µs"}}) {
    if (seconds >= size) {
      return figure_text(seconds / size) + " " + unit;
    }
  }
  return figure_text(seconds * 1e9) + " ns";
}

std::string figure_text(double value) {
  return fmt::format("{:.{}f}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

std::string digest_text(std::uint64_t digest) {
  return fmt::format("{:016x}", digest);
}

Json machine_json(const measure::Machine& machine) {
  return Json::object({{"processor", machine.processor},
                       {"cores", machine.cores},
                       {"memory_bytes", machine.memory_bytes},
                       {"fastest_isa", name(machine.isa)},
                       {"system", machine.system},
                       {"compiler", machine.compiler},
                       {"build_type", machine.build_type},
                       {"version", machine.version}});
}

}  // namespace isograd::cli
