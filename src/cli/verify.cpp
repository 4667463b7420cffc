#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <isograd/error.hpp>

#include "cli/commands.hpp"
#include "cli/engine_options.hpp"
#include "cli/progress.hpp"
#include "cli/timed_data.hpp"
#include "cli/verification.hpp"
#include "measure/digest.hpp"

namespace isograd::cli {
namespace {

using measure::Work;

WorkCheck check_work(const std::vector<Engine>& engines, const Data& data,
                     const measure::Workload& workload) {
  std::vector<measure::Trial> trials;
  trials.reserve(engines.size() + 1);
  for (const Engine& engine : engines) {
    trials.push_back(measure::engine_trial(engine, data, workload));
  }
  if (const auto textbook = measure::textbook_trial(engines.back(), data, workload)) {
    trials.push_back(*textbook);
  }
  std::vector<measure::Task> tasks(trials.size());
  std::ranges::transform(trials, tasks.begin(), &measure::Trial::run);
  const std::vector<measure::Timing> timings =
      measure::interleave(tasks, {.repeats = 5, .sample_seconds = 5e-4, .task_seconds = 0.15});

  const std::vector<double> expected = trials.front().answer();
  if (!std::ranges::all_of(expected, [](double value) { return std::isfinite(value); })) {
    throw DataError(
        "the loss or its gradient is not finite on this data, so nothing can be checked");
  }
  WorkCheck check{workload};
  for (std::size_t place = 0; place < engines.size(); ++place) {
    check.runs.push_back({engines[place].isa(), engines[place].threads(), timings[place],
                          measure::digest(trials[place].answer())});
  }
  if (trials.size() > engines.size()) {
    check.textbook = {timings.back(),
                      measure::relative_difference(trials.back().answer(), expected)};
  }
  return check;
}

class Verify : public Command {
 public:
  void declare(Options& options) override {
    data_.argument = "synthetic:rows=1e6,features=32";
    data_.declare(options);
    options.group("What to check");
    options.add("--threads", threads_, list_of(thread_count()),
                "Thread counts; by default 1, 2, 4, … up to the cores");
    options.add("--isa", isas_, list_of(isa_choice()),
                "Instruction sets; by default, all that this processor has");
    options.add("--epochs", epochs_, count(1), "Of each descent; by default 1, or 5 of full-batch");
    options.add("--batch-size", batch_size_, count(1), "Rows in a mini-batch; 256 by default");
    options.example("verify");
    options.example("verify houses.csv --threads 1,3,8 --dtype f32");
  }

  int run(const Options&, const Console& console) override {
    const ThreadAllowance allowance(
        std::max<std::size_t>(std::ranges::max(threads_), available_cores()));
    const std::vector<Engine> engines = make_engines();
    const LoadedData data = load_for_timing(Engine(), data_, console);
    const Verification verification = verify(engines, data, console);
    data.require_whole();

    const Shape shape = data.shape();
    const measure::Machine machine = measure::this_machine();
    if (console.json()) {
      console.print_json(verification.json()
                             .add("rows", shape.rows)
                             .add("features", shape.features)
                             .add("dtype", dtype_name(data.dtype()))
                             .add("machine", machine_json(machine)));
    } else {
      console.print(fmt::format("Verifying on {}: {} rows, {} feature{}, {}\n{}\n\n{}",
                                printable(data_.label()), shape.rows, shape.features,
                                shape.features == 1 ? "" : "s", dtype_name(data.dtype()),
                                machine.summary(), verification.text()));
    }
    return verification.exit_code();
  }

 private:
  // The reference on one thread, then the others from the slowest to the fastest.
  std::vector<Engine> make_engines() {
    std::ranges::sort(threads_);
    threads_.erase(std::unique(threads_.begin(), threads_.end()), threads_.end());
    std::vector<Isa> wanted = isas_.empty() ? available_isas() : std::vector<Isa>();
    for (const std::optional<Isa> isa : isas_) {
      wanted.push_back(Engine({.threads = 1, .isa = isa}).isa());
    }
    std::vector<Engine> engines{Engine({.threads = 1, .isa = Isa::reference})};
    for (const Isa isa : available_isas()) {
      for (const std::size_t threads : threads_) {
        // The reference is slow, and its threads share their code with the others'.
        const bool passed_over =
            isa == Isa::reference && (threads == 1 || (isas_.empty() && threads < threads_.back()));
        if (!passed_over && std::ranges::count(wanted, isa) > 0) {
          engines.emplace_back(EngineOptions{.threads = threads, .isa = isa});
        }
      }
    }
    if (engines.size() == 1) {
      throw ArgumentError(
          "there is nothing to check against the reference on one thread; "
          "try --threads 2");
    }
    return engines;
  }

  Verification verify(const std::vector<Engine>& engines, const LoadedData& data,
                      const Console& console) const {
    measure::Workload workload = usual_descent(Engine(), data);
    workload.batch_size = batch_size_;
    const auto works = {Work::gradient, Work::full_batch, Work::mini_batch, Work::sgd};
    Verification verification;
    ProgressBar bar(console, "Verifying");
    for (const Work work : works) {
      workload.work = work;
      workload.epochs = epochs_.value_or(usual_epochs(work));
      verification.checks.push_back(check_work(engines, data.data(), workload));
      bar.update(verification.checks.size(), works.size());
    }
    return verification;
  }

  DataChoice data_;
  std::vector<std::uint64_t> threads_ = thread_ladder();
  std::vector<std::optional<Isa>> isas_;
  std::optional<std::uint64_t> epochs_;
  std::size_t batch_size_ = 256;
};

}  // namespace

CommandEntry verify_command() {
  return {"verify",
          "Check every instruction set and thread count against the reference, and time them",
          [] { return std::make_unique<Verify>(); }};
}

}  // namespace isograd::cli
