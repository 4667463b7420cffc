#include <fmt/core.h>

#include <algorithm>

#include <isograd/minimize.hpp>

#include "cli/commands.hpp"
#include "cli/descent_options.hpp"
#include "cli/expression.hpp"
#include "cli/function_charts.hpp"
#include "cli/history.hpp"
#include "cli/plot_file.hpp"
#include "cli/point.hpp"
#include "cli/progress.hpp"
#include "cli/result_output.hpp"
#include "cli/signals.hpp"
#include "cli/text_table.hpp"

namespace isograd::cli {
namespace {

// A history that is only drawn keeps about this many rows at most.
constexpr std::uint64_t most_plotted_rows = 100'000;

Json run_json(const Minimum& run) {
  return Json::object({{"status", name(run.status)},
                       {"message", run.message},
                       {"point", run.point},
                       {"value", run.value},
                       {"gradient_norm", run.gradient_norm},
                       {"steps", run.steps},
                       {"evaluations", run.evaluations}});
}

class Minimize : public Command {
 public:
  void declare(Options& options) override {
    declare_expression(options, formula_);
    options
        .repeated("--start", starts_, named_point(),
                  "The variables and where they start; repeat it to try several starts")
        .required = true;
    options.add("--plot", plot_, plot_name(), "Draw the descent");
    options.group("Descent");
    options.add("--learning-rate", rate_, positive_number(),
                "Without one, a line search finds the length of each step");
    options.add("--steps", steps_, count(), "Exactly this many steps; with a tolerance, a cap");
    descent_.declare(options, "step");
    options.example("minimize '(1-x)^2 + 100*(y-x^2)^2' --start x=-1.2,y=1 --plot path.png");
    options.example("minimize 'x^2 - 4*x + 5' --start x=0 --learning-rate 0.1 --steps 20");
    options.example("minimize 'x^6 - 4*x^2 + 10' --start x=-1.5 --start x=1.5");
  }

  int run(const Options&, const Console& console) override {
    Expression expression(formula_, variables());
    const std::vector<std::vector<double>> starts = checked_starts(expression, console);
    const FileNames outputs{descent_.history, plot_};
    require_distinct_files(outputs, {});
    require_room_for_json(console, outputs);
    const SignalWatch watch;
    HistoryFile history(descent_.history);
    PlotFile plot(plot_);

    const Minima minima = descend(std::ref(expression), starts, console);
    std::vector<const History*> histories;
    std::vector<DescentPath> paths;
    for (const Minimum& run : minima.runs) {
      histories.push_back(&run.history);
      paths.push_back({&run.history, run.status});
    }
    history.write(histories, variables());
    if (console.json()) {
      console.print_json(json(minima));
    } else {
      print_summary(console, outputs,
                    minima.runs.size() == 1 ? summary(minima.runs[0]) : summary(minima));
    }
    if (plot.wanted()) {
      plot.write(descent_chart(expression, paths));
    }
    return exit_code(minima.runs[minima.best].status);
  }

 private:
  const std::vector<std::string>& variables() const { return starts_.front().names; }

  std::vector<std::vector<double>> checked_starts(Expression& expression,
                                                  const Console& console) const {
    std::vector<std::vector<double>> starts;
    for (const NamedPoint& start : starts_) {
      starts.push_back(start.ordered_as(variables()));
      finite_value(expression, {variables(), starts.back()});
    }
    for (std::size_t index = 0; index < variables().size(); ++index) {
      if (!expression.uses(index)) {
        console.notice(fmt::format("the expression does not use '{}'", variables()[index]));
      }
    }
    return starts;
  }

  Minima descend(const Function& function, const std::vector<std::vector<double>>& starts,
                 const Console& console) const {
    ProgressBar progress(console, "Minimising");
    const bool thin = !descent_.history && descent_.tolerance.value_or(0) == 0;
    const std::uint64_t every = thin ? 1 + steps_.value_or(0) / most_plotted_rows : 1;
    MinimizeOptions options;
    options.optimizer = descent_.optimizer;
    options.learning_rate = rate_;
    options.schedule = descent_.schedule;
    options.decay = descent_.decay.value_or(0);
    options.steps = steps_;
    options.tolerance = descent_.tolerance;
    options.derivative.step = descent_.step;
    options.history = descent_.history || plot_;
    options.history_every = descent_.history_every.value_or(every);
    options.callback = progress.callback();
    return minimize_from_each(function, starts, options);
  }

  Json json(const Minima& minima) const {
    const Minimum& best = minima.runs[minima.best];
    std::vector<Json> runs;
    runs.reserve(minima.runs.size());
    for (std::size_t index = 0; index < minima.runs.size(); ++index) {
      runs.push_back(
          run_json(minima.runs[index]).add("start", starts_[index].ordered_as(variables())));
    }
    std::vector<Json> distinct;
    for (const std::size_t index : minima.distinct) {
      const Minimum& run = minima.runs[index];
      distinct.push_back(Json::object({{"point", run.point}, {"value", run.value}}));
    }
    return run_json(best)
        .add("variables", variables())
        .add("optimizer", name(best.optimizer))
        .add("runs", runs)
        .add("minima", distinct);
  }

  std::string summary(const Minimum& run) const {
    TextTable table({Align::left, Align::left}, 2);
    for (std::size_t index = 0; index < run.point.size(); ++index) {
      table.add({variables()[index], rounded(run.point[index])});
    }
    table.add({});
    table.add({"value", rounded(run.value)});
    table.add({"gradient norm", rounded(run.gradient_norm, 3)});
    table.add({"steps", fmt::format("{} ({}, {} evaluations)", run.steps, name(run.optimizer),
                                    run.evaluations)});
    return fmt::format("{}: {}\n\n{}\n{}", name(run.status), run.message,
                       run.status == Status::converged ? "Minimum" : "Last point", table.text());
  }

  std::string summary(const Minima& minima) const {
    TextTable runs(std::vector(4, Align::left));
    runs.add({"run", "start", "status", "end", "value", "steps"});
    std::string messages;
    for (std::size_t index = 0; index < minima.runs.size(); ++index) {
      const Minimum& run = minima.runs[index];
      runs.add({std::to_string(index + 1), starts_[index].text(), std::string(name(run.status)),
                NamedPoint{variables(), run.point}.text(8), rounded(run.value),
                std::to_string(run.steps)});
      if (!has_answer(run.status)) {
        messages += fmt::format("\nRun {}: {}\n", index + 1, run.message);
      }
    }
    TextTable distinct({Align::left, Align::left}, 2);
    for (const std::size_t index : minima.distinct) {
      const Minimum& run = minima.runs[index];
      distinct.add(
          {NamedPoint{variables(), run.point}.text(), fmt::format("value {}", rounded(run.value))});
    }
    return fmt::format("{}{}\nDistinct minima: {}\n{}", runs.text(), messages,
                       minima.distinct.size(), distinct.text());
  }

  std::string formula_;
  std::vector<NamedPoint> starts_;
  std::optional<double> rate_;
  std::optional<std::uint64_t> steps_;
  DescentChoice descent_;
  std::optional<std::string> plot_;
};

}  // namespace

CommandEntry minimize_command() {
  return {"minimize", "Find a minimum of an expression by gradient descent",
          [] { return std::make_unique<Minimize>(); }};
}

}  // namespace isograd::cli
