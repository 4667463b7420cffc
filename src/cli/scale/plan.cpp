#include <fmt/core.h>

#include <algorithm>

#include <isograd/error.hpp>

#include "cli/scale/sweep.hpp"
#include "cli/timed_data.hpp"

namespace isograd::cli::scale {
namespace {

using measure::Work;

constexpr std::size_t most_runs = 10'000;

// Replaces each run with one for each of the values that makes a difference to it.
template <class Values, class Set>
void expand(std::vector<Run>& runs, const Values& values, const Set& set) {
  if (values.empty()) {
    return;
  }
  std::vector<Run> expanded;
  for (const Run& run : runs) {
    const std::size_t first = expanded.size();
    for (const auto& value : values) {
      Run variant = run;
      set(variant, value);
      const auto same = [&](const Run& other) { return varying({&variant, &other}).empty(); };
      if (std::none_of(expanded.begin() + static_cast<std::ptrdiff_t>(first), expanded.end(),
                       same)) {
        expanded.push_back(std::move(variant));
      }
      if (expanded.size() > most_runs) {
        throw ArgumentError(fmt::format("these lists make more than {} runs", most_runs));
      }
    }
  }
  runs = std::move(expanded);
}

}  // namespace

std::vector<Run> plan(const Sweep& sweep, const Datasets& datasets, const Method& method) {
  std::vector<Run> runs{
      {.sweep = sweep.title, .shape = datasets.shape(), .dtype = datasets.dtype()}};
  expand(runs, sweep.works, [&](Run& run, Work work) {
    run.workload = {.work = work,
                    .epochs = method.epochs.value_or(usual_epochs(work)),
                    .gradient = method.gradient};
  });
  expand(runs, sweep.batch_sizes, [](Run& run, auto size) { run.workload.batch_size = size; });
  expand(runs, sweep.weak, [](Run& run, bool weak) { run.weak = weak; });
  expand(runs, sweep.features, [](Run& run, auto count) { run.shape.features = count; });
  expand(runs, sweep.dtypes, [](Run& run, io::Dtype dtype) { run.dtype = dtype; });
  expand(runs, sweep.isas, [](Run& run, std::optional<Isa> isa) {
    run.isa = Engine({.threads = 1, .isa = isa}).isa();
  });
  expand(runs, sweep.rows, [](Run& run, auto count) { run.shape.rows = count; });
  expand(runs, sweep.threads, [](Run& run, auto count) { run.threads = count; });
  const bool file = !datasets.recipe({});
  for (Run& run : runs) {
    if (run.weak && file && sweep.rows.empty()) {
      // The most threads get the whole file.
      run.shape.rows = std::max<std::size_t>(1, run.shape.rows / std::ranges::max(sweep.threads));
    }
    datasets.require(run.shape);
    run.shape.rows *= run.weak ? run.threads : 1;
    datasets.require(run.shape);
    run.oversubscribed = run.threads > available_cores();
    if (run.workload.work == Work::generate && file) {
      throw ArgumentError("--work generate times the making of synthetic data, not a file");
    }
    const bool stochastic = run.workload.work == Work::mini_batch || run.workload.work == Work::sgd;
    if (stochastic && method.gradient == GradientMethod::moments) {
      throw ArgumentError("--gradient moments is for the full-batch driver alone");
    }
  }
  return runs;
}

}  // namespace isograd::cli::scale
