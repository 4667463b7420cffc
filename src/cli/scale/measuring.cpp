#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "cli/progress.hpp"
#include "cli/scale/sweep.hpp"
#include "cli/timed_data.hpp"
#include "measure/digest.hpp"
#include "measure/limits.hpp"

namespace isograd::cli::scale {
namespace {

using measure::Work;

std::vector<measure::Bytes> memory_of(const LoadedData& data) {
  const Data rows = data.data();
  return data.dtype() == io::Dtype::f32
             ? measure::memory_of(std::get<DatasetView<float>>(rows.rows()))
             : measure::memory_of(std::get<DatasetView<double>>(rows.rows()));
}

// Runs on the same data that are timed in turn, with the baselines that they share.
class Heat {
 public:
  Heat(const Datasets& datasets, const Method& method, const std::vector<Run*>& runs)
      : datasets_(datasets), method_(method) {
    std::map<std::size_t, double> sizes;
    for (const Run* run : runs) {
      sizes[run->shape.rows] = run->bytes();
    }
    for (const auto& size : sizes) {
      bytes_ += size.second;
    }
    for (Run* run : runs) {
      enter(*run);
    }
  }

  void run() {
    const std::vector<measure::Timing> timings = measure::interleave(
        tasks_, method_.repeats
                    ? measure::Repeats{.repeats = *method_.repeats,
                                       .task_seconds = std::numeric_limits<double>::max()}
                    : measure::Repeats{});
    for (const Entry& entry : entries_) {
      Run& run = *entry.run;
      run.timing = timings[entry.own];
      run.digest = measure::digest(entry.trial.answer());
      if (entry.textbook) {
        run.textbook_seconds = timings[*entry.textbook].median;
      }
      if (const std::optional<Limits>& limits = entry.limits) {
        run.peak_bytes_per_second = limits->bytes / timings[limits->reading].median;
        run.peak_operations_per_second = limits->operations / timings[limits->arithmetic].median;
      }
      if (is_descent(run.workload.work) && (run.stored || method_.target_loss)) {
        trace(run);
      }
    }
  }

 private:
  // Tasks are known by their places in tasks_.
  struct Limits {
    std::size_t reading;
    double bytes;
    std::size_t arithmetic;
    double operations;
  };

  struct Entry {
    Run* run;
    measure::Trial trial;
    std::size_t own;
    std::optional<std::size_t> textbook = {};
    std::optional<Limits> limits = {};
  };

  struct Problem {
    LoadedData data;
    measure::Workload descent;
    std::optional<double> least_loss = {};
  };

  std::size_t add(measure::Task task) {
    tasks_.push_back(std::move(task));
    return tasks_.size() - 1;
  }

  const Engine& engine_of(const Run& run) {
    return engines_
        .try_emplace({run.isa, run.threads}, EngineOptions{.threads = run.threads, .isa = run.isa})
        .first->second;
  }

  Problem& problem_of(const Run& run) {
    if (!problems_.contains(run.shape.rows)) {
      const Engine engine;
      const LoadedData data = datasets_.make(engine, run.shape, run.dtype, bytes_);
      problems_.emplace(run.shape.rows, Problem{data, usual_descent(engine, data)});
    }
    return problems_.at(run.shape.rows);
  }

  void enter(Run& run) {
    const Engine& engine = engine_of(run);
    if (run.workload.work == Work::generate) {
      const measure::Trial trial = measure::generation_trial(
          engine, datasets_.recipe(run.shape).value_or(SyntheticOptions()),
          run.dtype == io::Dtype::f32);
      run.stored = false;
      entries_.push_back({&run, trial, add(trial.run)});
      return;
    }
    const Problem& problem = problem_of(run);
    run.stored = problem.data.in_memory();
    run.workload.rate = method_.learning_rate.value_or(problem.descent.rate);
    run.workload.shuffle = method_.shuffle.value_or(problem.descent.shuffle);
    const measure::Trial trial = measure::engine_trial(engine, problem.data.data(), run.workload);
    Entry entry{&run, trial, add(trial.run)};
    if (run.stored) {
      entry.textbook = textbook_of(run, problem.data);
    }
    // Steps from moments do not read the rows, so no speed of reading bounds them.
    if (run.stored &&
        !(is_descent(run.workload.work) && method_.gradient == GradientMethod::moments)) {
      entry.limits = limits_of(run, problem.data);
    }
    entries_.push_back(std::move(entry));
  }

  std::optional<std::size_t> textbook_of(const Run& run, const LoadedData& data) {
    const auto [place, is_new] = textbooks_.try_emplace(
        {run.workload.work, run.workload.batch_size, run.shape.rows, run.isa});
    if (is_new) {
      if (const auto trial = measure::textbook_trial(engine_of(run), data.data(), run.workload)) {
        place->second = add(trial->run);
      }
    }
    return place->second;
  }

  Limits limits_of(const Run& run, const LoadedData& data) {
    const auto [place, is_new] = limits_.try_emplace({run.shape.rows, run.isa, run.threads});
    if (is_new) {
      const measure::ReadProbe probe(engine_of(run), memory_of(data));
      const auto arithmetic = [engine = engine_of(run), single = run.dtype == io::Dtype::f32] {
        return measure::run_multiply_adds(engine, single);
      };
      // Data smaller than a cache line still takes the reading of one.
      const auto bytes = static_cast<double>(std::max<std::size_t>(probe.bytes(), 64));
      place->second = {add([probe] { probe.run(); }), bytes, add(arithmetic), arithmetic()};
    }
    return place->second;
  }

  // A descent as `fit` would run it, with its own rate and length unless the user gave them.
  void trace(Run& run) {
    Problem& problem = problem_of(run);
    const Data data = problem.data.data();
    if (!problem.least_loss) {
      problem.least_loss = fit(Engine(), data, {.standard_errors = false}).targets.front().mse;
    }
    FitOptions options = run.workload.descent();
    options.learning_rate = method_.learning_rate;
    options.epochs = method_.epochs;
    const double epoch_seconds = run.timing.median / static_cast<double>(run.workload.epochs);
    run.trace =
        measure::trace_loss(engine_of(run), data, options, std::max(3.0, 20 * epoch_seconds));
    run.least_loss = *problem.least_loss;
    // On data without noise the least loss is rounding error, which no descent need match.
    run.target_loss = method_.target_loss.value_or(
        std::max(1.01 * run.least_loss, 1e-10 * run.trace.losses.front()));
  }

  const Datasets& datasets_;
  const Method& method_;
  double bytes_ = 0;
  std::map<std::pair<Isa, std::size_t>, Engine> engines_;
  std::map<std::size_t, Problem> problems_;
  std::map<std::tuple<Work, std::size_t, std::size_t, Isa>, std::optional<std::size_t>> textbooks_;
  std::map<std::tuple<std::size_t, Isa, std::size_t>, Limits> limits_;
  std::vector<measure::Task> tasks_;
  std::vector<Entry> entries_;
};

}  // namespace

void measure_all(std::vector<Run>& runs, const Datasets& datasets, const Method& method,
                 const Console& console) {
  const ThreadAllowance allowance(
      std::max(std::ranges::max(runs, {}, &Run::threads).threads, available_cores()));
  ProgressBar bar(console, "Measuring");
  std::size_t done = 0;
  for (const Group& group : grouped(runs, {Setting::work, Setting::batch, Setting::isa,
                                           Setting::source, Setting::threads})) {
    std::vector<Run*> heat;
    for (const Run* run : group) {
      heat.push_back(&runs[run - runs.data()]);
    }
    Heat(datasets, method, heat).run();
    bar.update(done += heat.size(), runs.size());
  }
  datasets.require_whole();
}

}  // namespace isograd::cli::scale
