#include "mpi/program/heat.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "cli/timed_data.hpp"
#include "data/inspect.hpp"
#include "measure/digest.hpp"
#include "measure/limits.hpp"
#include "mpi/cores.hpp"
#include "mpi/group.hpp"
#include "mpi/program/crew.hpp"
#include "mpi/program/spread_rows.hpp"

namespace isograd::mpi {
namespace {

using cli::scale::Run;
using measure::Work;
using Request = cli::scale::RankSweep::Request;

// A dataset, spread over the members of a crew.
struct Problem {
  Problem(const Ranks& all, std::size_t size) : crew(all, size) {}

  Crew crew;
  // The rest is for members alone.
  std::optional<SpreadRows> rows;
  bool stored = false;
  std::size_t cores = 0;
};

// This rank's part in something that is timed.
struct Job {
  const Problem* problem;
  measure::Task task = {};
};

template <Scalar T>
std::vector<measure::Bytes> own_memory(const SpreadRows& rows) {
  const auto [first, count] = rows.data.local_range();
  if (count == 0) {
    return {};
  }
  return measure::memory_of(
      rows.whole.in_memory()
          ? std::get<DatasetView<T>>(rows.whole.data().rows()).row_range(first, count)
          : std::get<DatasetView<T>>(rows.own.rows));
}

class Heat {
 public:
  Heat(const Ranks& ranks, const Request& request, const std::vector<Run*>& runs)
      : ranks_(ranks), request_(request) {
    std::map<std::size_t, double> shares;
    for (const Run* run : runs) {
      shares[run->ranks] =
          std::max(shares[run->ranks], run->bytes() / static_cast<double>(run->ranks));
    }
    // Rank 0 holds a share for each number of ranks.
    double bytes = 0;
    for (const auto& share : shares) {
      bytes += share.second;
    }
    const bool fits = !ranks.group().any(bytes > memory_for_rank(ranks));
    stores_ = request.residence == io::Residence::memory ||
              (request.residence == io::Residence::automatic && fits);
    for (Run* run : runs) {
      enter(*run);
    }
  }

  void run() {
    const std::optional<std::size_t> repeats = request_.method.repeats;
    const std::vector<measure::Timing> timings = measure::interleave(
        jobs_.size(), [&](std::size_t job, std::size_t calls) { return time(jobs_[job], calls); },
        repeats ? measure::Repeats{.repeats = *repeats,
                                   .task_seconds = std::numeric_limits<double>::max()}
                : measure::Repeats{});
    for (const Entry& entry : entries_) {
      Run& run = *entry.run;
      run.timing = timings[entry.job];
      if (entry.trial->answer) {
        run.digest = measure::digest(entry.trial->answer());
      }
      if (const std::optional<Limits>& limits = entry.limits) {
        run.peak_bytes_per_second = run.bytes() / timings[limits->reading].median;
        run.peak_operations_per_second = limits->operations / timings[limits->arithmetic].median;
      }
    }
  }

 private:
  // Jobs are known by their places in jobs_.
  struct Limits {
    std::size_t reading = 0;
    std::size_t arithmetic = 0;
    double operations = 0;
  };

  struct Entry {
    Run* run;
    std::shared_ptr<measure::Trial> trial = std::make_shared<measure::Trial>();
    std::size_t job = 0;
    std::optional<Limits> limits = {};
  };

  // That of the slowest rank, so that all come to the same decisions.
  double time(const Job& job, std::size_t calls) const {
    double seconds = 0;
    job.problem->crew.run([&](const Ranks&) { seconds = measure::seconds_of(job.task, calls); });
    return std::ranges::max(ranks_.group().gather(seconds));
  }

  template <class MakeTask>
  std::size_t add(const Problem& problem, const MakeTask& make_task) {
    Job& job = jobs_.emplace_back(Job{&problem});
    problem.crew.run([&](const Ranks&) { job.task = make_task(problem.rows.value()); });
    return jobs_.size() - 1;
  }

  const Engine& engine_of(const Run& run) {
    return engines_
        .try_emplace({run.isa, run.threads}, EngineOptions{.threads = run.threads, .isa = run.isa})
        .first->second;
  }

  const Problem& problem_of(const Run& run) {
    const auto [place, is_new] =
        problems_.try_emplace({run.shape.rows, run.ranks}, ranks_, run.ranks);
    Problem& problem = place->second;
    if (!is_new) {
      return problem;
    }
    problem.crew.run([&](const Ranks& members) {
      const Engine& engine = engine_of(run);
      const std::optional<SyntheticOptions> recipe = request_.datasets.recipe(run.shape);
      const cli::LoadedData whole =
          recipe ? cli::LoadedData(engine, *recipe, run.dtype, io::Residence::stream)
                 : request_.datasets.make(engine, run.shape, run.dtype, run.bytes());
      const bool copies = members.group().any(!whole.in_memory()) && stores_;
      problem.rows = share_rows(engine, members, whole, copies);
      problem.stored = copies || whole.in_memory();
      problem.cores = std::ranges::min(members.group().gather(whole_cores(members.group())));
    });
    return problem;
  }

  void enter(Run& run) {
    const Problem& problem = problem_of(run);
    const bool generates = run.workload.work == Work::generate;
    run.stored = problem.stored && !generates;
    run.oversubscribed = run.threads > problem.cores;
    Entry entry{&run};
    entry.job = add(problem, [&](const SpreadRows& rows) {
      return generates ? generation(run, rows) : work(run, rows, entry.trial);
    });
    // Steps from moments do not read the rows, so no speed of reading bounds them.
    const bool reads = run.stored && !(is_descent(run.workload.work) &&
                                       run.workload.gradient == GradientMethod::moments);
    if (ranks_.group().from_first(reads)) {
      entry.limits = limits_of(run, problem);
    }
    entries_.push_back(std::move(entry));
  }

  measure::Task work(Run& run, const SpreadRows& rows,
                     const std::shared_ptr<measure::Trial>& trial) {
    const Engine& engine = engine_of(run);
    if (is_descent(run.workload.work)) {
      run.workload.rate =
          request_.method.learning_rate.value_or(usual_descent(engine, rows.whole).rate);
    }
    return [&, trial] {
      rows.data.together([&](const Data& all) {
        *trial = measure::engine_trial(engine, all, run.workload);
        trial->run();
      });
    };
  }

  measure::Task generation(Run& run, const SpreadRows& rows) {
    const Engine& engine = engine_of(run);
    rows.data.together([&](const Data& all) {
      data::with_source(all,
                        [&](const auto& source) { run.digest = data::digest(engine, source); });
    });
    // Rows cost the same to make wherever they start.
    SyntheticOptions own = request_.datasets.recipe(run.shape).value_or(SyntheticOptions());
    own.rows = std::max<std::size_t>(rows.data.local_range().count, 1);
    return measure::generation_trial(engine, own, run.dtype == io::Dtype::f32).run;
  }

  Limits limits_of(const Run& run, const Problem& problem) {
    const auto [place, is_new] = limits_.try_emplace({&problem, run.isa, run.threads});
    Limits& limits = place->second;
    if (!is_new) {
      return limits;
    }
    const Engine& engine = engine_of(run);
    const bool single = run.dtype == io::Dtype::f32;
    limits.reading = add(problem, [&](const SpreadRows& rows) {
      const auto memory = single ? own_memory<float>(rows) : own_memory<double>(rows);
      return [probe = measure::ReadProbe(engine, memory)] { probe.run(); };
    });
    limits.arithmetic = add(problem, [&](const SpreadRows&) {
      limits.operations =
          measure::run_multiply_adds(engine, single) * static_cast<double>(run.ranks);
      return [&engine, single] { measure::run_multiply_adds(engine, single); };
    });
    return limits;
  }

  const Ranks& ranks_;
  const Request& request_;
  bool stores_ = false;
  std::map<std::pair<Isa, std::size_t>, Engine> engines_;
  // By rows and ranks.
  std::map<std::pair<std::size_t, std::size_t>, Problem> problems_;
  std::map<std::tuple<const Problem*, Isa, std::size_t>, Limits> limits_;
  std::vector<Job> jobs_;
  std::vector<Entry> entries_;
};

}  // namespace

void time_in_turn(const Ranks& ranks, const Request& request, const std::vector<Run*>& runs) {
  Heat(ranks, request, runs).run();
}

}  // namespace isograd::mpi
