#include "mpi/program/scale.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "cli/progress.hpp"
#include "mpi/cores.hpp"
#include "mpi/group.hpp"
#include "mpi/program/heat.hpp"
#include "mpi/shared_options.hpp"

namespace isograd::mpi {
namespace {

using cli::scale::Run;
using cli::scale::Setting;
using measure::Work;

class Sweep final : public cli::scale::RankSweep {
 public:
  explicit Sweep(Ranks ranks) : ranks_(std::move(ranks)) {
    for (std::uint64_t count = 1; count < ranks_.size(); count *= 2) {
      counts_.push_back(count);
    }
    counts_.push_back(ranks_.size());
  }

  void declare(cli::Options& options) override {
    options.add("--ranks", counts_, cli::list_of(cli::count(1, ranks_.size())),
                "By default 1, 2, 4, … up to all that mpirun started");
  }

  bool leads() const override { return ranks_.rank() == 0; }

  std::size_t cores() override {
    const auto shares = ranks_.group().gather(whole_cores(ranks_.group()));
    // Ranks that outnumber their cores have no whole one.
    return std::max(std::reduce(shares.begin(), shares.end()), available_cores());
  }

  std::vector<Run> measure(const Request& request, const cli::Options& options,
                           const cli::Console& console) override {
    std::vector<Run> runs = plan(request, options);
    const ThreadAllowance allowance(std::ranges::max(runs, {}, &Run::threads).threads);
    cli::ProgressBar bar(console, "Measuring");
    std::size_t done = 0;
    for (const cli::scale::Group& group :
         grouped(runs, {Setting::work, Setting::batch, Setting::isa, Setting::source,
                        Setting::ranks, Setting::threads})) {
      std::vector<Run*> heat;
      for (const Run* run : group) {
        heat.push_back(&runs[run - runs.data()]);
      }
      time_in_turn(ranks_, request, heat);
      bar.update(done += heat.size(), runs.size());
    }
    request.datasets.require_whole();
    return runs;
  }

 private:
  std::vector<Run> plan(const Request& request, const cli::Options& options) {
    cli::scale::Sweep sweep = request.sweep.value_or(cli::scale::Sweep{
        .title = "Ranks", .works = {Work::gradient, Work::batched, Work::numerical, Work::fit}});
    if (!options.given("--threads")) {
      sweep.threads = {std::ranges::min(ranks_.group().gather(ranks_.threads()))};
    }
    std::ranges::sort(counts_);
    counts_.erase(std::unique(counts_.begin(), counts_.end()), counts_.end());

    std::vector<Run> runs;
    for (const Run& alone : cli::scale::plan(sweep, request.datasets, request.method)) {
      for (const std::uint64_t count : counts_) {
        Run& run = runs.emplace_back(alone);
        run.ranks = count;
        run.shape.rows *= run.weak ? count : 1;
        run.workload.shuffle = request.method.shuffle.value_or(Shuffle::blocks);
        request.datasets.require(run.shape);
        if (is_descent(run.workload.work)) {
          require_whole_leaves(run.workload.descent(), run.shape.rows);
        }
      }
    }
    return runs;
  }

  Ranks ranks_;
  std::vector<std::uint64_t> counts_;
};

}  // namespace

std::shared_ptr<cli::scale::RankSweep> rank_sweep(const Ranks& ranks) {
  return std::make_shared<Sweep>(ranks);
}

}  // namespace isograd::mpi
