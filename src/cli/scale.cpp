#include <algorithm>

#include "cli/commands.hpp"
#include "cli/engine_options.hpp"
#include "cli/scale/rank_sweep.hpp"
#include "cli/scale/report.hpp"
#include "cli/scale/sweep.hpp"
#include "cli/timed_data.hpp"

namespace isograd::cli {
namespace {

using measure::Work;

// What is measured when nothing is asked for: threads, sizes from the first cache up, and drivers.
std::vector<scale::Sweep> tour(const scale::Datasets& datasets) {
  const std::vector<std::uint64_t> all_cores{available_cores()};
  std::vector<std::uint64_t> sizes{datasets.shape().rows};
  while (datasets.can_cut() && sizes.front() >= 256) {
    sizes.insert(sizes.begin(), sizes.front() / 4);
  }
  return {
      {.title = "Threads",
       .works = {Work::gradient, Work::batched, Work::numerical, Work::fit},
       .threads = thread_ladder()},
      {.title = "Size", .works = {Work::gradient}, .rows = sizes, .threads = all_cores},
      {.title = "Drivers",
       .works = {Work::full_batch, Work::mini_batch, Work::sgd},
       .threads = all_cores},
  };
}

class Scale : public Command {
 public:
  explicit Scale(std::shared_ptr<scale::RankSweep> ranks) : ranks_(std::move(ranks)) {}

  void declare(Options& options) override {
    data_.argument = "synthetic:rows=1024000,features=32,condition=4";
    data_.declare_argument(options);
    declare_sweep(options);
    if (ranks_) {
      ranks_->declare(options);
    }
    declare_method(options);
    report_.declare(options);
    options.group("Columns of a file (by name, or by position from 1)");
    options.add("--target", data_.reading.targets, list_of(text("COLUMN")),
                "What to predict; by default, the last");
    data_.declare_targets_file(options);
    options.add("--ignore", data_.reading.ignore, list_of(text("COLUMN")), "Columns to leave out");
    data_.declare_text(options);
    options.example("scale --plot scaling.png");
    options.example("scale --threads 1,2,4,8 --scaling strong,weak -o threads.csv");
    options.example("scale --driver mini-batch --batch-size 8,256,8192 --dtype f32,f64");
    options.example("scale --rows 1e6,1e7,1e8,1e9 --features 4 --residence stream");
  }

  int run(const Options& options, const Console& console) override {
    const bool leads = !ranks_ || ranks_->leads();
    if (leads) {
      report_.open(data_.files());
    }
    const scale::Datasets datasets(data_, sweep_.dtypes, console);
    const bool asked =
        std::ranges::any_of(std::initializer_list<const char*>{"--threads", "--rows", "--features",
                                                               "--work", "--driver", "--batch-size",
                                                               "--dtype", "--isa", "--scaling"},
                            [&](const char* option) { return options.given(option); });
    std::vector<scale::Run> runs;
    if (ranks_) {
      runs = ranks_->measure({asked ? std::optional(completed_sweep(options)) : std::nullopt,
                              datasets, method_, data_.reading.residence},
                             options, console);
      const std::size_t cores = ranks_->cores();
      return leads ? report_.publish(console, data_.label(), runs, cores) : exit_success;
    }
    for (const scale::Sweep& sweep :
         asked ? std::vector{completed_sweep(options)} : tour(datasets)) {
      const std::vector<scale::Run> planned = scale::plan(sweep, datasets, method_);
      runs.insert(runs.end(), planned.begin(), planned.end());
    }
    scale::measure_all(runs, datasets, method_, console);
    return report_.publish(console, data_.label(), runs, available_cores());
  }

 private:
  void declare_sweep(Options& options) {
    options.group("What to sweep (every combination; with none of these, a short tour)");
    options.add("--threads", sweep_.threads, list_of(thread_count()),
                "By default 1, 2, 4, … up to the cores; all of them if something else is swept");
    options.add("--rows", sweep_.rows, list_of(count(1)), "Of a file, its first rows");
    options.add("--features", sweep_.features, list_of(count(1, io::max_columns)),
                "Of a file, its first features");
    options.add(
        "--work", sweep_.works,
        list_of(named({Work::gradient, Work::batched, Work::numerical, Work::fit, Work::generate})),
        "One gradient (the default), 16 at once, differences, the exact fit, or making rows");
    options.add("--driver", drivers_,
                list_of(choice<Work>({{"auto", Work::fit},
                                      {"full-batch", Work::full_batch},
                                      {"mini-batch", Work::mini_batch},
                                      {"sgd", Work::sgd}})),
                "Descents to time, or auto for the exact fit");
    options.add("--batch-size", sweep_.batch_sizes, list_of(count(1)),
                "Rows in a mini-batch; 256 by default");
    options.add("--dtype", sweep_.dtypes, list_of(dtype_choice()), "The precision of the data");
    options.add("--isa", sweep_.isas, list_of(isa_choice()), "By default, the fastest");
    options.add("--scaling", sweep_.weak,
                list_of(choice<bool>({{"strong", false}, {"weak", true}})),
                "strong keeps the rows fixed; weak gives each thread that many");
  }

  void declare_method(Options& options) {
    options.group("How to measure");
    options.add("--repeats", method_.repeats, count(1, 10'000),
                "Timings of each run; by default 7, or fewer once they pass a second");
    options.add("--epochs", method_.epochs, count(1),
                "Of each descent; by default 1, or 5 of full-batch");
    options.add("--learning-rate", method_.learning_rate, positive_number(),
                "By default, one that is stable on the data");
    options.add("--shuffle", method_.shuffle,
                named({Shuffle::rows, Shuffle::blocks, Shuffle::replacement, Shuffle::none}),
                "By default rows, or blocks when the rows are streamed");
    options.add("--gradient", method_.gradient,
                named({GradientMethod::stream, GradientMethod::moments, GradientMethod::numerical}),
                "Where a descent's gradients come from; stream by default");
    options.add("--target-loss", method_.target_loss, non_negative_number(),
                "The MSE that descents race to; by default, 1% over the least");
    data_.declare_residence(options);
  }

  scale::Sweep completed_sweep(const Options& options) const {
    scale::Sweep sweep = sweep_;
    sweep.works.insert(sweep.works.end(), drivers_.begin(), drivers_.end());
    if (options.given("--batch-size")) {
      sweep.works.push_back(Work::mini_batch);
    }
    if (sweep.works.empty()) {
      sweep.works.push_back(Work::gradient);
    }
    const bool other_list = std::max({sweep.rows.size(), sweep.features.size(), sweep.dtypes.size(),
                                      sweep.isas.size(), sweep.batch_sizes.size()}) > 1;
    if (sweep.threads.empty()) {
      sweep.threads = other_list && !options.given("--scaling")
                          ? std::vector<std::uint64_t>{available_cores()}
                          : thread_ladder();
    }
    return sweep;
  }

  // Null in one process.
  std::shared_ptr<scale::RankSweep> ranks_;
  DataChoice data_;
  scale::Sweep sweep_;
  std::vector<Work> drivers_;
  scale::Method method_;
  scale::Report report_;
};

}  // namespace

CommandEntry scale_command() {
  return scale_command(nullptr);
}

CommandEntry scale_command(const std::shared_ptr<scale::RankSweep>& ranks) {
  return {"scale", "Measure and plot how speed scales with threads, size and driver",
          [ranks] { return std::make_unique<Scale>(ranks); }};
}

}  // namespace isograd::cli
