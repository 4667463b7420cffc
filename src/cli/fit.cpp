#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/fit/charts.hpp"
#include "cli/fit/outputs.hpp"
#include "cli/fit/training.hpp"
#include "cli/signals.hpp"
#include "cli/team.hpp"
#include "cli/ticker.hpp"
#include "io/system.hpp"
#include "runtime/arena_pool.hpp"

namespace isograd::cli {
namespace {

LoadedData load(Team& team, const DataChoice& choice, const Training& training,
                const Engine& engine, const Console& console) {
  // Someone may be typing the rows.
  std::optional<Ticker> ticker;
  if (choice.argument != "-") {
    ticker.emplace(console, "Loading");
  }
  return team.load(choice, engine,
                   [&](const io::Reader& reader) { return training.read(engine, reader); });
}

void warn_of_thrashing(const LoadedData& data, Shuffle shuffle, const Console& console) {
  if (data.on_disk() && (shuffle == Shuffle::rows || shuffle == Shuffle::replacement)) {
    console.notice(fmt::format(
        "the data ({}) stays on disk, where --shuffle {} reads one row at a time from anywhere; "
        "--shuffle blocks is far faster",
        io::describe_bytes(data.bytes()), name(shuffle)));
  }
}

class Fit : public Command {
 public:
  explicit Fit(std::shared_ptr<Team> team) : team_(std::move(team)) {}

  void declare(Options& options) override {
    choice_.declare(options);
    options.example("fit houses.csv --target price -o model.json --plot fit.png");
    options.example("fit data/line30.csv --learning-rate 0.001,0.003,0.1 --epochs 2000");
    options.example("fit data.csv --target y --model 'b1*(1-exp(-b2*x))' --start b1=500,b2=1e-4");
    options.example("fit synthetic:rows=1e8,features=32 --driver sgd --epochs 1");
  }

  int run(const Options& options, const Console& console) override {
    choice_.check(options);
    choice_.data.reading.intercept = choice_.fit_options().intercept;
    std::optional<FitOutputs> outputs;
    if (team_->leads()) {
      outputs.emplace(choice_, console);
    }
    Training training(choice_);
    const Engine engine = team_->make_engine(choice_.engine);

    const Stopwatch loading;
    const LoadedData data = load(*team_, choice_.data, training, engine, console);
    training.prepare(data.shape(), facts_of(data, choice_.data.label(), loading.seconds()));
    const std::vector<FitPanel> panels =
        choose_panels(choice_, data.shape(), training.descends(), training.has_formula());
    for (const std::string& notice : training.notices()) {
      console.notice(notice);
    }
    if (team_->takes_single_rows()) {
      warn_of_thrashing(data, training.settings().shuffle, console);
    }

    // Until a descent first calls back there is nothing to save, so a signal simply ends the
    // program. The exact driver never calls back.
    std::optional<SignalWatch> watch;
    FitReport report = train(training, engine, data, outputs, console, watch);
    report.threads =
        std::min(report.threads, runtime::get_reduced_thread_count().value_or(max_threads));
    if (outputs) {
      choose_printed_models(engine, data, report);
    }
    data.require_whole();
    if (outputs) {
      outputs->deliver(report);
    }
    if (outputs && outputs->plot().wanted()) {
      outputs->plot().write(fit_chart(engine, report, data.sample(engine), panels));
    }
    return exit_code(report.best().result.status);
  }

 private:
  FitReport train(Training& training, const Engine& engine, const LoadedData& data,
                  std::optional<FitOutputs>& outputs, const Console& console,
                  std::optional<SignalWatch>& watch) {
    // Seconds are counted until there are steps to count.
    std::optional<Ticker> ticker(std::in_place, console, "Fitting");
    ProgressBar bar(console, "Fitting");
    const auto on_progress = [&, show = bar.callback()](const Progress& progress) {
      if (!watch) {
        watch.emplace();
        ticker.reset();
      }
      return show(progress);
    };
    return training.run(*team_, engine, data, on_progress, [&](const Checkpoint& state) {
      if (outputs) {
        outputs->offer(state);
      }
    });
  }

  std::shared_ptr<Team> team_;
  FitChoice choice_;
};

}  // namespace

CommandEntry fit_command() {
  return fit_command(std::make_shared<Team>());
}

CommandEntry fit_command(const std::shared_ptr<Team>& team) {
  return {"fit", "Fit a model to a table; with no options, by exact least squares",
          [team] { return std::make_unique<Fit>(team); }};
}

}  // namespace isograd::cli
