#include <isograd/minimize.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include <isograd/error.hpp>

#include "optimize/descent.hpp"
#include "optimize/diagnosis.hpp"
#include "optimize/examination.hpp"
#include "optimize/problem.hpp"
#include "optimize/vectors.hpp"
#include "runtime/float_mode.hpp"

namespace isograd {
namespace optimize {
namespace {

constexpr std::uint64_t default_cap = 100'000;
// How often a run may go on from a lower point that the check of its answer found.
constexpr int most_restarts = 50;

bool stops_by_distance(const MinimizeOptions& options) {
  return !options.tolerance && !options.steps;
}

Run settle(const std::vector<double>& start, const MinimizeOptions& options, double precision) {
  if (start.empty()) {
    throw ArgumentError("the start must have at least one variable");
  }
  if (options.tolerance == 0.0 && !options.steps) {
    throw ArgumentError("a tolerance of 0 needs a number of steps");
  }
  // A line search gains its last digits in a step or two, whereas a fixed rate pays for each.
  const double resolution = std::max(options.learning_rate ? 1e-10 : 1e-12, precision);
  // A short first trial keeps a run in the basin where it starts, and costs little to lengthen.
  const double size = norm(start);
  const double first_step = size > 0 ? std::clamp(0.1, 1e-7 * size, 0.1 * size) : 0.1;
  return {.start = start,
          .optimizer = options.optimizer.value_or(options.learning_rate ? Optimizer::plain
                                                                        : Optimizer::lbfgs),
          .rate = options.learning_rate,
          .schedule = options.schedule.value_or(options.decay != 0 ? Schedule::inverse_time
                                                                   : Schedule::constant),
          .decay = options.decay,
          .epochs = options.steps.value_or(default_cap),
          .tolerance = stops_by_distance(options) ? resolution : options.tolerance.value_or(0),
          .first_step = first_step};
}

// Runs the loop on from where `minimum` stands, and adds the result to it.
Outcome extend(Minimum& minimum, ProblemObjective& objective, const Run& run,
               const MinimizeOptions& options) {
  const std::uint64_t before = minimum.steps;
  Observers observers{.history = options.history, .history_every = options.history_every};
  if (options.callback) {
    observers.callback = [&](std::size_t, Progress progress, auto, const auto&) {
      progress.epoch = progress.step += before;
      progress.total_steps += before;
      return options.callback(progress);
    };
  }
  Outcome outcome = std::move(descend(objective, {&run, 1}, observers)[0]);
  for (HistoryRow& row : outcome.history) {
    row.epoch = row.step += before;
    minimum.history.push_back(std::move(row));
  }
  minimum.steps += outcome.steps;
  minimum.status = outcome.status;
  minimum.message = explain(outcome.reason, run, minimum.steps);
  minimum.point = outcome.point;
  minimum.value = outcome.value;
  minimum.gradient_norm = outcome.gradient_norm;
  return outcome;
}

const char* objection(Finding::Kind kind) {
  switch (kind) {
    case Finding::Kind::plateau:
      return "the function is flat all around this point; try another start";
    case Finding::Kind::asymptote:
      return "the value levels off or keeps decreasing along a path to infinity; there may be no "
             "minimum";
    case Finding::Kind::edge:
      return "the point is at the edge of the function's domain, where there may be no minimum";
    default:
      return "the slope vanishes but there are lower points nearby, as at a maximum or a saddle, "
             "or in a crease; try another start";
  }
}

Minimum solve(Problem& problem, const std::vector<double>& start, const MinimizeOptions& options) {
  Run run = settle(start, options, problem.precision());
  const bool by_distance = stops_by_distance(options);
  const std::uint64_t cap = run.epochs;
  const std::uint64_t earlier_evaluations = problem.evaluations();
  ProblemObjective objective(problem, start, by_distance);
  Minimum minimum{.optimizer = run.optimizer};
  for (int restarts = 0;; ++restarts) {
    const Outcome outcome = extend(minimum, objective, run, options);
    // A NaN gradient from a vanishing step is no divergence, unless growth led to it.
    if (outcome.reason == Reason::not_finite && std::isfinite(outcome.value) &&
        problem.has_vanishing_step(outcome.point)) {
      if (minimum.steps > 0 && outcome.value > problem.value(start)) {
        minimum.message = explain(Reason::growth, run, minimum.steps);
      } else {
        minimum.status = Status::stalled;
        minimum.message =
            "the finite-difference step vanishes: x + step rounds to x at this point; use a larger "
            "step, or the default";
      }
      break;
    }
    // Under the default stop, a stall may only mean that rounding allows nothing closer.
    const bool at_rest = outcome.status == Status::converged ||
                         (outcome.status == Status::completed && outcome.gradient_norm == 0);
    if (!at_rest && !(by_distance && outcome.status == Status::stalled)) {
      break;
    }
    Finding finding =
        examine(problem, start, outcome, objective.scales(outcome.point), !by_distance);
    if (finding.kind == Finding::Kind::minimum) {
      if (!at_rest) {
        minimum.status = Status::converged;
        minimum.message = "the point is as close to a minimum as rounding error allows";
      }
      break;
    }
    minimum.status = Status::stalled;
    if (at_rest || finding.kind != Finding::Kind::lower_point) {
      minimum.message = objection(finding.kind);
    }
    // Which way to leave a start on a maximum or a saddle is the caller's choice.
    if (finding.kind != Finding::Kind::lower_point || run.rate || run.tolerance == 0 ||
        minimum.steps == 0 || minimum.steps == cap || restarts == most_restarts) {
      break;
    }
    run.first_step = distance(finding.point, outcome.point);
    run.start = std::move(finding.point);
    run.epochs = cap - ++minimum.steps;
  }
  minimum.evaluations = problem.evaluations() - earlier_evaluations;
  return minimum;
}

Minima solve(Problem& problem, const std::vector<std::vector<double>>& starts,
             const MinimizeOptions& options) {
  if (starts.empty()) {
    throw ArgumentError("there must be at least one start");
  }
  if (std::ranges::any_of(starts,
                          [&](const auto& start) { return start.size() != starts[0].size(); })) {
    throw ArgumentError("every start must have the same number of variables");
  }
  Minima minima;
  std::vector<std::size_t> answers;
  for (const std::vector<double>& start : starts) {
    minima.runs.push_back(solve(problem, start, options));
    if (has_answer(minima.runs.back().status)) {
      answers.push_back(minima.runs.size() - 1);
    }
  }
  std::ranges::sort(answers, {}, [&](std::size_t i) { return std::pair(minima.runs[i].value, i); });
  minima.best = answers.empty() ? 0 : answers[0];
  for (const std::size_t i : answers) {
    const auto repeats = [&](std::size_t known) {
      return same_minimum(problem, minima.runs[known], minima.runs[i]);
    };
    if (minima.runs[i].status == Status::converged &&
        std::ranges::none_of(minima.distinct, repeats)) {
      minima.distinct.push_back(i);
    }
  }
  return minima;
}

template <class Callable, class Start>
auto enter(const Callable& function, const Start& start, const MinimizeOptions& options) {
  const runtime::FloatMode mode;
  Problem problem(function, options.derivative);
  return solve(problem, start, options);
}

}  // namespace
}  // namespace optimize

Minimum minimize(const Function& function, const std::vector<double>& start,
                 const MinimizeOptions& options) {
  return optimize::enter(function, start, options);
}

Minimum minimize(const FunctionWithGradient& function, const std::vector<double>& start,
                 const MinimizeOptions& options) {
  return optimize::enter(function, start, options);
}

Minimum minimize_float(const FloatFunction& function, const std::vector<double>& start,
                       const MinimizeOptions& options) {
  MinimizeOptions single = options;
  single.derivative.precision =
      options.derivative.precision.value_or(std::numeric_limits<float>::epsilon());
  const Function widened = [&](std::span<const double> point) {
    return function(std::vector<float>(point.begin(), point.end()));
  };
  return minimize(function ? widened : Function(), start, single);
}

Minima minimize_from_each(const Function& function, const std::vector<std::vector<double>>& starts,
                          const MinimizeOptions& options) {
  return optimize::enter(function, starts, options);
}

Minima minimize_from_each(const FunctionWithGradient& function,
                          const std::vector<std::vector<double>>& starts,
                          const MinimizeOptions& options) {
  return optimize::enter(function, starts, options);
}

}  // namespace isograd
