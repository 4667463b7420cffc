#include "cli/fit/report.hpp"
#include "cli/result_output.hpp"
#include "cli/synthetic_data.hpp"

namespace isograd::cli {
namespace {

// One value or, with several targets, a list with a value for each. Without an answer, null.
template <class Value>
Json by_target(const FitRun& run, const Value& value) {
  if (!run.answered()) {
    return {};
  }
  std::vector<Json> values;
  values.reserve(run.result.targets.size());
  for (const TargetFit& target : run.result.targets) {
    values.emplace_back(value(target));
  }
  return one_or_list(std::move(values));
}

Json parameters_json(const std::optional<Parameters>& parameters,
                     const std::vector<std::size_t>& terms) {
  return parameters ? Json::object({{"coefficients", select_elements(parameters->weights, terms)},
                                    {"intercept", parameters->intercept}})
                    : Json();
}

Json make_centered_json(const FitReport& report, const std::optional<CenteredForm>& form,
                        const std::vector<std::size_t>& terms) {
  if (!form) {
    return {};
  }
  return parameters_json(form->expansion.parameters, terms)
      .add("terms", select_elements(report.list_centered_terms(*form), terms))
      .add("basis", form->expansion.chebyshev ? "chebyshev" : "power")
      .add("center", form->expansion.centre)
      .add("scale", form->expansion.scale);
}

Json run_json(const FitReport& report, const FitRun& run, const std::vector<std::size_t>& terms) {
  const FitResult& result = run.result;
  return Json::object({
      {"status", name(result.status)},
      {"message", result.message},
      {"coefficients",
       by_target(run,
                 [&](auto& fit) { return select_elements(fit.last_iterate.coefficients, terms); })},
      {"intercept", by_target(run, [](auto& fit) { return fit.last_iterate.intercept; })},
      {"standard_errors",
       by_target(run, [&](auto& fit) { return parameters_json(fit.standard_errors, terms); })},
      {"centered_form",
       by_target(run,
                 [&](auto& fit) {
                   return make_centered_json(
                       report, run.printed_models[&fit - result.targets.data()].centered_form,
                       terms);
                 })},
      {"mse", by_target(run, [](auto& fit) { return fit.mse; })},
      {"r2", by_target(run, [](auto& fit) { return fit.r_squared; })},
      {"validation_mse", by_target(run, [](auto& fit) { return fit.validation_mse; })},
      {"epochs", result.epochs},
      {"steps", result.steps},
      {"gradient_norm", result.gradient_norm},
      {"learning_rate", result.settings.learning_rate},
      {"l2", run.variant.l2},
      {"l1", run.variant.l1},
  });
}

void add_settings(Json& object, const FitReport& report) {
  const FitSettings& settings = report.best().result.settings;
  const bool descended = report.best().descended();
  const auto of_descent = [&](const Json& value) { return descended ? value : Json(); };
  object.add("driver", name(settings.driver))
      .add("solver", descended ? Json() : Json(settings.solver))
      .add("gradient", name(settings.gradient))
      .add("loss", name(report.loss))
      .add("standardised", of_descent(settings.standardised))
      .add("batch_size", settings.batch_size)
      .add("shuffle", of_descent(name(settings.shuffle)))
      .add("optimizer", of_descent(name(settings.optimizer)))
      .add("schedule", of_descent(name(settings.schedule)))
      .add("dtype", dtype_name(report.data.dtype))
      .add("isa", name(report.isa))
      .add("threads", report.threads)
      .add("ranks", report.ranks);
}

}  // namespace

Json json(const FitReport& report) {
  const DataFacts& data = report.data;
  const FitResult& best = report.best().result;
  std::vector<std::string> notices = report.notices;
  notices.insert(notices.end(), best.notices.begin(), best.notices.end());
  const std::vector<std::size_t> terms = report.list_reported_terms();
  Json object = run_json(report, report.best(), terms);
  if (report.formula) {
    object.add("model", report.formula->text)
        .add("parameters", report.terms)
        .add("undetermined", report.best().undetermined);
  }
  object
      .add("features",
           report.formula ? data.schema.feature_names() : select_elements(report.terms, terms))
      .add("targets", data.schema.targets)
      .add("rows", report.best().count_fitted_rows())
      .add("zero_weight_rows", best.zero_weight_rows)
      .add("rows_dropped", data.rows_dropped)
      .add("validation_rows", best.validation_rows)
      .add("left_out", data.left_out)
      .add("notices", notices);
  if (data.truth) {
    object.add("true_weights", data.truth->weights).add("true_intercept", data.truth->intercept);
  }
  add_settings(object, report);
  if (report.runs.size() > 1) {
    std::vector<Json> runs;
    runs.reserve(report.runs.size());
    for (const FitRun& run : report.runs) {
      runs.push_back(run_json(report, run, terms));
    }
    object.add("runs", runs).add("best_run", report.best_index());
  }
  return object.add("seconds",
                    Json::object({{"load", data.load_seconds}, {"fit", report.fit_seconds}}));
}

}  // namespace isograd::cli
