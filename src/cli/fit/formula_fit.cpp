#include "cli/fit/formula_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <isograd/error.hpp>

#include "cli/expression.hpp"
#include "cli/formula.hpp"
#include "io/request.hpp"

namespace isograd::cli {
namespace {

double read_end(std::string_view word, double open) {
  const std::string end = lower_case(trim(word));
  return end.empty() || end == (open < 0 ? "-inf" : "inf") ? open : number().read(end);
}

Bound read_bound(std::string_view item) {
  const std::size_t equals = item.find('=');
  const std::size_t colon = item.find(':', equals);
  if (equals == 0 || colon == std::string_view::npos) {
    throw ArgumentError(
        fmt::format("expected NAME=LOW:HIGH, as in a=0:10 or k=0:, not '{}'", item));
  }
  return {std::string(trim(item.substr(0, equals))),
          read_end(item.substr(equals + 1, colon - equals - 1), -HUGE_VAL),
          read_end(item.substr(colon + 1), HUGE_VAL)};
}

// The saved values take the place of those of --start, which has the say on names and order.
NamedPoint warm(NamedPoint start, const io::SavedFormula& saved) {
  if (start.names.empty()) {
    return {saved.parameters, saved.values};
  }
  bool shares_any = false;
  for (std::size_t index = 0; index < start.names.size(); ++index) {
    const auto found = std::ranges::find(saved.parameters, start.names[index]);
    if (found != saved.parameters.end()) {
      start.values[index] = saved.values[found - saved.parameters.begin()];
      shares_any = true;
    }
  }
  if (!shares_any) {
    throw ArgumentError("--init: the saved parameters are " + io::list_names(saved.parameters) +
                        ", and --start names none of them");
  }
  return start;
}

}  // namespace

void FormulaChoice::declare(Options& options) {
  options.group("Formula (by Levenberg-Marquardt, unless a descent is asked for)");
  options.add("--model", model, text("EXPR"),
              "What to fit, from the parameters and the columns; quote odd names: \"time (s)\".\n" +
                  expression_help());
  options.add("--start", start, named_point(), "The parameters, and where each starts");
  options.add("--bounds", bounds, list_of(Reader<Bound>{"NAME=LOW:HIGH", read_bound}),
              "Keep parameters in a range; leave an end out for none");
}

std::optional<FormulaFit> FormulaFit::of(const FormulaChoice& choice,
                                         const io::ReadOptions& reading,
                                         const std::optional<io::SavedModel>& init) {
  const io::SavedFormula* saved = init && init->formula ? &*init->formula : nullptr;
  if (!choice.model && saved == nullptr) {
    if (!choice.start.names.empty() || !choice.bounds.empty()) {
      throw ArgumentError(choice.bounds.empty() ? "--start needs --model"
                                                : "--bounds needs --model");
    }
    return std::nullopt;
  }
  if (!reading.features.empty() || !reading.ignore.empty() || !reading.categorical.empty()) {
    throw ArgumentError(
        "a formula names its own columns; leave out --features, --ignore and --categorical");
  }
  if (saved != nullptr) {
    return FormulaFit(choice.model.value_or(saved->text), warm(choice.start, *saved), choice.bounds,
                      reading);
  }
  if (init) {
    throw ArgumentError("--init: a formula cannot start from a linear model");
  }
  if (choice.start.names.empty()) {
    throw ArgumentError("--model needs --start with a value for each parameter, as in a=1,k=0.5");
  }
  return FormulaFit(choice.model.value_or(""), choice.start, choice.bounds, reading);
}

FormulaFit::FormulaFit(std::string text, NamedPoint start, const std::vector<Bound>& bounds,
                       io::ReadOptions reading)
    : text_(std::move(text)),
      start_(std::move(start)),
      reading_(std::move(reading)),
      options_{std::vector(start_.names.size(), -HUGE_VAL),
               std::vector(start_.names.size(), HUGE_VAL), start_.names} {
  for (const Bound& bound : bounds) {
    const std::size_t index =
        std::ranges::find(start_.names, bound.parameter) - start_.names.begin();
    if (index == start_.names.size()) {
      throw ArgumentError(fmt::format("--bounds: '{}' is not among the parameters, {}",
                                      bound.parameter, io::list_names(start_.names)));
    }
    if (std::ranges::count(bounds, bound.parameter, &Bound::parameter) > 1) {
      throw ArgumentError(fmt::format("--bounds: '{}' is given twice", bound.parameter));
    }
    options_.lower[index] = bound.lower;
    options_.upper[index] = bound.upper;
  }
}

io::Table FormulaFit::read(const io::Reader& reader) const {
  const std::vector<std::string>& columns = reader.column_names();
  const std::vector<std::string> used = columns_in(text_, start_.names, columns);
  if (used.empty()) {
    throw ArgumentError("--model: the formula uses none of the columns, " +
                        io::list_names(columns));
  }
  const auto refuse_if_used = [&](const std::string& name, const char* role) {
    const std::optional<std::size_t> column = reader.find_column(name);
    if (column && std::ranges::count(used, columns[*column]) != 0) {
      throw ArgumentError(
          fmt::format("--model: the formula uses '{}', which is {}", columns[*column], role));
    }
  };
  if (reading_.weights) {
    refuse_if_used(*reading_.weights, "the column of weights");
  }
  if (!reading_.targets_file && reading_.targets.empty()) {
    refuse_if_used(columns.back(), "the target by default; name the real one with --target");
  } else if (!reading_.targets_file) {
    refuse_if_used(reading_.targets.front(), "the target");
  }
  return reader.read_numeric(used);
}

void FormulaFit::prepare(FitReport& report) {
  curve_ = formula_curve(text_, start_.names, report.data.schema.feature_names());
  report.formula = {text_, curve_};
  report.terms = start_.names;
  report.intercept = false;
  report.data.truth.reset();
}

FitRun FormulaFit::run(const Engine& engine, const Data& data, FitOptions options,
                       const Variant& variant) const {
  CurveOptions all = options_;
  all.fit = std::move(options);
  all.fit.learning_rate = variant.learning_rate;
  all.fit.l2 = variant.l2;
  all.fit.l1 = variant.l1;
  CurveResult found = fit_curve(engine, data, curve_, start_.values, all);
  TargetFit target{{std::move(found.last_iterate)}, found.mse, found.r_squared};
  if (!found.standard_errors.empty()) {
    target.standard_errors = Parameters{std::move(found.standard_errors)};
  }
  FitRun run{variant,
             {.status = found.status,
              .message = std::move(found.message),
              .notices = std::move(found.notices),
              .targets = {std::move(target)},
              .rows = found.rows,
              .epochs = found.epochs,
              .steps = found.steps,
              .gradient_norm = found.gradient_norm,
              .settings = found.settings,
              .history = std::move(found.history),
              .zero_weight_rows = found.zero_weight_rows}};
  for (const std::size_t index : found.undetermined) {
    run.undetermined.push_back(start_.names[index]);
  }
  return run;
}

}  // namespace isograd::cli
