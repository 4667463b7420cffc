#include <benchmark/benchmark.h>

#include <chrono>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include <isograd/synthetic.hpp>

#include "contestant.hpp"
#include "measure/digest.hpp"
#include "measure/machine.hpp"

// The kernel and each driver beside their baselines. Names are WORK/ROWSxFEATURES/KIND/CONTESTANT,
// and `difference` is from the reference's answer; a peer's own shuffle makes it larger.
namespace isograd::bench {
namespace {

struct Case {
  std::string name;
  Job job;
};

using Enter = Contestant* (*)(const Job&);

// Holds the data of one case at a time, since some take a gigabyte.
class Stage {
 public:
  // The job with its data. `expected` is then the reference's answer.
  Job prepare(const Case& wanted) {
    if (current_ != wanted.name) {
      current_ = wanted.name;
      job_ = wanted.job;
      job_.single_precision ? store<float>() : store<double>();
      point_.assign(job_.features + 1, 0.25);
      job_.points = point_.data();
      Job reference = job_;
      reference.isa = "reference";
      expected_.assign(job_.features + (job_.is("gradient") ? 2 : 1), 0);
      (*std::unique_ptr<Contestant>(enter_isograd(reference)))(expected_.data());
    }
    return job_;
  }

  const std::vector<double>& expected() const { return expected_; }

  bool mismatched = false;

 private:
  template <class T>
  void store() {
    data_.reset();
    const Synthetic<T> source({.rows = job_.rows, .features = job_.features});
    const auto data = std::make_shared<Dataset<T>>(
        source.store(Engine(), job_.column_major ? Layout::column_major : Layout::row_major));
    job_.x = data->view.x.data;
    job_.y = data->view.y.data;
    data_ = data;
  }

  std::string current_;
  Job job_;
  std::shared_ptr<void> data_;
  std::vector<double> point_;
  std::vector<double> expected_;
};

void run(benchmark::State& state, Stage& stage, const Case& wanted, Enter enter, const char* isa) {
  Job job = stage.prepare(wanted);
  job.isa = isa;
  const std::unique_ptr<Contestant> contestant(enter(job));
  std::vector<double> answer(stage.expected().size());
  // Lets the last library's threads stop spinning.
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  (*contestant)(answer.data());
  if (enter == enter_isograd && measure::digest(answer) != measure::digest(stage.expected())) {
    stage.mismatched = true;
    state.SkipWithError("the bits differ from the reference's");
    return;
  }
  for ([[maybe_unused]] const auto iteration : state) {
    (*contestant)(answer.data());
  }
  const std::size_t bytes = job.rows * (job.features + 1) * (job.single_precision ? 4 : 8);
  const std::size_t passes = enter == enter_read_limit ? 1 : job.epochs;
  state.counters["bytes"] = benchmark::Counter(static_cast<double>(bytes * passes),
                                               benchmark::Counter::kIsIterationInvariantRate);
  if (enter != enter_read_limit) {
    state.counters["difference"] = measure::relative_difference(answer, stage.expected());
  }
}

Case case_of(const std::string& work, Job job) {
  job.threads = available_cores();
#ifdef ISOGRAD_OPENBLAS
  job.path = ISOGRAD_OPENBLAS;
#endif
  return {work + "/" + std::to_string(job.rows) + "x" + std::to_string(job.features) +
              (job.single_precision ? "/f32" : "/f64") + (job.column_major ? "-columns" : ""),
          job};
}

std::vector<Case> cases() {
  constexpr std::size_t large = 4'000'003;
  std::vector<Case> all;
  for (const Job& job : {Job{.rows = 1000, .features = 3}, Job{.rows = 30'011, .features = 32},
                         Job{.rows = 30'011, .features = 32, .single_precision = true},
                         Job{.rows = 8 * large, .features = 1}, Job{.rows = large, .features = 32},
                         Job{.rows = large, .features = 32, .column_major = true},
                         Job{.rows = large / 32, .features = 1000}}) {
    all.push_back(case_of("gradient", job));
  }
  Job descent{.work = "descent", .rows = large / 4, .features = 32, .epochs = 5, .rate = 0.01};
  all.push_back(case_of("full-batch", descent));
  descent.epochs = 1;
  descent.batch_size = 256;
  all.push_back(case_of("mini-batch", descent));
  descent.batch_size = 1;
  descent.rate = 1e-4;
  all.push_back(case_of("sgd", descent));
  return all;
}

void register_all(Stage& stage, const char* fastest) {
  struct Entry {
    const char* name;
    Enter enter;
    const char* isa;
  };
  const std::vector<Entry> entries{
      {"read-limit", enter_read_limit, fastest}, {"isograd", enter_isograd, fastest},
      {"textbook", enter_textbook, fastest},     {"reference", enter_isograd, "reference"},
#ifdef ISOGRAD_EIGEN
      {"eigen", enter_eigen, fastest},
#endif
#ifdef ISOGRAD_OPENBLAS
      {"openblas", enter_blas, fastest},
#endif
  };
  for (const Case& each : cases()) {
    for (const Entry& entry : entries) {
      const auto body = [&stage, each, entry](benchmark::State& state) {
        run(state, stage, each, entry.enter, entry.isa);
      };
      benchmark::RegisterBenchmark((each.name + "/" + entry.name).c_str(), body)
          ->UseRealTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

}  // namespace
}  // namespace isograd::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  const isograd::measure::Machine machine = isograd::measure::this_machine();
  const std::string fastest(name(machine.isa));
  benchmark::AddCustomContext("machine", machine.summary());
  isograd::bench::Stage stage;
  isograd::bench::register_all(stage, fastest.c_str());
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return stage.mismatched ? 1 : 0;
}
