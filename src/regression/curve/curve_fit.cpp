#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <string>
#include <utility>

#include <isograd/curve_fit.hpp>
#include <isograd/error.hpp>

#include "data/inspect.hpp"
#include "derivative/settings.hpp"
#include "regression/checks.hpp"
#include "regression/curve/descent.hpp"
#include "regression/curve/format_number.hpp"
#include "regression/curve/settings.hpp"
#include "regression/settings.hpp"

namespace isograd {
namespace {

using regression::require;
using regression::curve::Ending;
using regression::curve::GlobalSearch;
using regression::curve::Linearisation;
using regression::curve::Point;
using regression::curve::Problem;

Engine engine_for(const Engine& engine, const Curve& curve) {
  require(static_cast<bool>(curve.predict), "the curve has no function to predict with");
  return curve.thread_safe || engine.threads() == 1 ? engine : Engine({1, engine.isa()});
}

void check_sizes(const Point& start, const CurveOptions& options) {
  require(!start.empty(), "the curve has no parameters to fit");
  require(start.size() <= max_curve_parameters, "the curve has " + std::to_string(start.size()) +
                                                    " parameters; the limit is " +
                                                    std::to_string(max_curve_parameters));
  for (const auto& [what, size] : {std::pair{"the list of lower bounds", options.lower.size()},
                                   {"the list of upper bounds", options.upper.size()},
                                   {"the list of names", options.parameter_names.size()}}) {
    if (size != 0) {
      differences::require_size(what, size, start.size());
    }
  }
}

void check_start(const Problem& problem, const Point& start) {
  for (std::size_t index = 0; index < start.size(); ++index) {
    const std::string& name = problem.name(index);
    require(std::isfinite(start[index]), "the start of " + name + " is not finite");
    require(problem.lower()[index] <= problem.upper()[index],
            "the bounds of " + name + " leave it no value");
    require(start[index] == problem.clamp(index, start[index]),
            "the start of " + name + " is outside its bounds");
  }
}

// Makes checkpoints depend on the start, the bounds and, through its loss at the start, the model.
FitOptions tied_to_curve(FitOptions options, const Problem& problem, const Point& start,
                         double start_loss) {
  auto digest = std::bit_cast<std::uint64_t>(start_loss) + (problem.curve().jacobian ? 1 : 0);
  for (const Point* values : {&start, &problem.lower(), &problem.upper()}) {
    for (const double value : *values) {
      digest = data::hash(data::hash(digest, 0), std::bit_cast<std::uint64_t>(value));
    }
  }
  if (options.resume) {
    options.resume->options_digest ^= digest;
  }
  if (options.on_checkpoint) {
    options.on_checkpoint = [digest, save = options.on_checkpoint](Checkpoint checkpoint) {
      checkpoint.options_digest ^= digest;
      save(checkpoint);
    };
  }
  return options;
}

void add_notices(const Problem& problem, const Linearisation& local, CurveResult& result) {
  std::ranges::merge(local.flat(), local.entangled(), std::back_inserter(result.undetermined));
  if (!local.flat().empty()) {
    result.notices.push_back("the data cannot determine " + problem.names(local.flat()) +
                             ", which the predictions do not depend on here");
  }
  if (!local.entangled().empty()) {
    result.notices.push_back("the data cannot determine " + problem.names(local.entangled()) +
                             " separately; other values fit as well");
  }
  for (const std::size_t index : local.held()) {
    if (!problem.is_fixed(index)) {
      const bool at_lower = local.point()[index] == problem.lower()[index];
      result.notices.push_back(problem.name(index) + " is held by its " +
                               (at_lower ? "lower" : "upper") + " bound");
    }
  }
  if (result.status == Status::converged && result.r_squared.value_or(0) < -1e-6) {
    result.notices.emplace_back("the model fits worse than a constant; it may lack a term");
  }
  const double share = result.offset * result.offset;
  if (has_answer(result.status) && share >= 0.01 && local.reach() > 1e-7 * problem.target_size()) {
    result.notices.push_back("this is not yet the minimum: the slopes here promise an MSE about " +
                             std::to_string(std::lround(100 * share)) + "% lower");
  }
}

CurveResult report(const Problem& problem, const GlobalSearch& global_search, Ending ending,
                   const FitOptions& options) {
  optimize::Outcome& outcome = ending.outcome;
  const Score score = problem.score(outcome.objective);
  CurveResult result;
  result.status = outcome.status;
  result.message = std::move(outcome.message);
  result.last_iterate = std::move(outcome.point);
  result.mse = score.mse;
  result.r_squared = score.r_squared;
  result.offset = result.gradient_norm = NAN;
  result.rows = problem.rows();
  result.zero_weight_rows = problem.input().masked_row_count;
  result.epochs = outcome.epochs;
  result.steps = outcome.steps;
  result.history = std::move(outcome.history);
  if (!ending.local || !ending.local->finite()) {
    return result;
  }
  const Linearisation& local = *ending.local;
  result.offset = ending.kink_offset.value_or(local.offset());
  result.gradient_norm = local.gradient_norm() * regression::loss_scale(options.loss);
  add_notices(problem, local, result);
  if (const std::optional<double> pole = global_search.find_pole(result.last_iterate)) {
    result.notices.push_back("the curve has a pole inside the data, at " +
                             data::feature_name(options.feature_names, 0) + " = " +
                             regression::format_number(*pole));
  }
  if (result.status == Status::converged && options.standard_errors != false) {
    const std::size_t rows = problem.input().count_unmasked_rows();
    if (rows > local.rank()) {
      local.estimate_errors(outcome.objective / static_cast<double>(rows - local.rank()), result);
    }
  }
  return result;
}

}  // namespace

FitSettings regression::curve::resolve(FitOptions options, const Shape& shape) {
  require(options.l1 == 0 && options.l2 == 0, "penalties are for linear models, not for a curve");
  require(options.degree == 1 && options.intercept,
          "a curve has no degree or intercept to set; write its terms into the model");
  require(options.validation == 0, "a curve takes no validation split");
  require(options.start.empty(), "a curve starts from its own parameters, not from a linear model");
  require(options.gradient != GradientMethod::moments,
          "a curve's gradient cannot come from moments; use the stream gradient");
  const double tolerance = options.tolerance.value_or(0);
  require(tolerance >= 0 && std::isfinite(tolerance),
          "the tolerance must be finite and not negative");
  require(options.step.value_or(1) > 0 && std::isfinite(options.step.value_or(1)),
          "the step of a difference must be positive and finite");
  options.epochs = options.history_every = std::nullopt;
  options.tolerance.reset();
  options.history = false;
  options.on_checkpoint = nullptr;
  options.resume.reset();
  options.standard_errors.reset();
  FitSettings settings = regression::resolve(options, shape);
  if (settings.driver == Driver::automatic) {
    settings.solver = "levenberg-marquardt";
  } else if (settings.driver == Driver::full_batch && settings.standardised && !options.optimizer &&
             settings.schedule == Schedule::constant) {
    // A curve's parameters are seldom independent enough for steepest descent to arrive.
    settings.optimizer = Optimizer::lbfgs;
  }
  return settings;
}

CurveResult fit_curve(const Engine& engine, const Data& data, const Curve& curve,
                      const std::vector<double>& start, const CurveOptions& options) {
  CurveResult result;
  const Engine workers = engine_for(engine, curve);
  data::with_source(data, [&](const data::Source& rows) {
    check_sizes(start, options);
    regression::require_one_target(rows.shape());
    FitSettings settings = regression::curve::resolve(options.fit, rows.shape());
    settings.gradient = curve.jacobian ? GradientMethod::stream : GradientMethod::numerical;
    const data::MaskedSource masked(workers, rows);
    const Problem problem(
        regression::Input{workers, rows, rows, options.fit.feature_names}.with_mask(masked), curve,
        start.size(), options);
    check_start(problem, start);
    const double start_loss = problem.loss(start);
    if (!std::isfinite(start_loss)) {
      problem.refuse_start(start);
    }
    const FitOptions tied = tied_to_curve(options.fit, problem, start, start_loss);
    GlobalSearch global_search(problem, start);
    result = report(
        problem, global_search,
        settings.driver == Driver::automatic
            ? regression::curve::search(problem, start, start_loss, global_search, tied, settings)
            : regression::curve::descend(problem, start, global_search, tied, settings),
        tied);
    result.settings = settings;
  });
  return result;
}

void predict(const Engine& engine, const Data& data, const Curve& curve,
             std::span<const double> parameters, std::span<double> predictions) {
  const Engine workers = engine_for(engine, curve);
  data::with_source(data, [&](const data::Source& rows) {
    differences::require_size("the list of predictions", predictions.size(), rows.shape().rows);
    if (predictions.empty()) {
      return;
    }
    const data::TermSource doubles(rows, 1, nullptr);
    data::for_each_leaf(
        {workers, doubles, data::as_given, data::Selection::all(doubles)}, 4,
        [](const kernels::Rows&) { return std::size_t{0}; },
        [&](const kernels::Rows& leaf, std::size_t position, void*) {
          curve.predict(regression::curve::block_of(leaf), parameters,
                        predictions.subspan(position, leaf.count));
        });
  });
}

Score score(const Engine& engine, const Data& data, const Curve& curve,
            std::span<const double> parameters) {
  Score result;
  const Engine workers = engine_for(engine, curve);
  data::with_source(data, [&](const data::Source& rows) {
    regression::require_rows(rows.shape().rows);
    regression::require_one_target(rows.shape());
    const data::MaskedSource masked(workers, rows);
    const Problem problem(regression::Input{workers, rows, rows, {}}.with_mask(masked), curve,
                          parameters.size(), {});
    result = problem.score(problem.loss(parameters));
  });
  return result;
}

const std::vector<double>& CurveResult::parameters() const {
  if (!has_answer(status)) {
    throw Error("the fit has no parameters (" + std::string(name(status)) + "): " + message);
  }
  return last_iterate;
}

}  // namespace isograd
