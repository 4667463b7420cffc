#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "cli/console.hpp"
#include "cli/fit/report.hpp"
#include "cli/synthetic_data.hpp"
#include "cli/text_table.hpp"
#include "io/request.hpp"

namespace isograd::cli {
namespace {

std::string runs_table(const FitReport& report) {
  const bool validated = report.best().result.validation_rows > 0;
  const FitRun& best = report.best();
  TextTable table({Align::left, Align::left, Align::left}, 2);
  table.add({"run", "", "status", "steps", "MSE", validated ? "validation MSE" : ""});
  std::string failures;
  for (std::size_t index = 0; index < report.runs.size(); ++index) {
    const FitRun& run = report.runs[index];
    table.add({std::to_string(index + 1), report.label(run), std::string(name(run.result.status)),
               std::to_string(run.result.steps), run.answered() ? rounded(run.mse()) : "",
               run.answered() && validated ? rounded(run.validation_mse().value_or(NAN)) : ""});
    if (!run.answered() && &run != &best) {
      failures += fmt::format("Run {}: {}\n", index + 1, printable(run.result.message));
    }
  }
  return fmt::format("{}\n{}{}Run {}{}\n", table.text(), failures, failures.empty() ? "" : "\n",
                     report.best_index() + 1,
                     !best.answered() ? ""
                     : validated      ? " has the least validation MSE."
                                      : " has the least MSE.");
}

// The weights, then the intercept if there is one.
std::vector<double> joined(std::vector<double> weights, const std::optional<double>& intercept) {
  if (intercept) {
    weights.push_back(*intercept);
  }
  return weights;
}

struct Column {
  const char* heading;
  // One for each term, then the intercept's.
  std::vector<double> values;
  int digits;
};

std::string format_term_table(const FitReport& report, const std::vector<std::string>& names,
                              const std::vector<Column>& columns) {
  TextTable table({Align::left}, 2);
  const auto add = [&](const std::string& term, const auto& cell) {
    std::vector<std::string> cells{term};
    std::ranges::transform(columns, std::back_inserter(cells), cell);
    table.add(std::move(cells));
  };
  const auto add_term = [&](const std::string& term, std::size_t index) {
    add(term, [&](const Column& column) { return rounded(column.values[index], column.digits); });
  };
  add(report.formula ? "parameter" : "term", [](const Column& column) { return column.heading; });
  const std::vector<std::size_t> terms = report.list_reported_terms();
  for (const std::size_t term : terms | std::views::take(max_printed_terms)) {
    add_term(names[term], term);
  }
  if (terms.size() > max_printed_terms) {
    table.add({fmt::format("({} more in --json)", terms.size() - max_printed_terms)});
  }
  if (report.intercept) {
    add_term("(intercept)", names.size());
  }
  return table.text() + '\n';
}

std::string coefficients_table(const FitReport& report, const TargetFit& fit, int digits) {
  const Model& model = fit.last_iterate;
  std::vector<Column> columns{{report.formula ? "value" : "coefficient",
                               joined(model.coefficients, model.intercept), digits}};
  if (const std::optional<Parameters>& errors = fit.standard_errors) {
    columns.push_back({"standard error", joined(errors->weights, errors->intercept), 4});
  }
  if (const std::optional<Parameters>& truth = report.data.truth) {
    std::vector<double> weights(model.coefficients.size());
    for (std::size_t feature = 0; feature < truth->weights.size(); ++feature) {
      weights[feature * model.degree] = truth->weights[feature];
    }
    columns.push_back({"true value", joined(weights, truth->intercept), 10});
  }
  return format_term_table(report, report.terms, columns);
}

std::string format_centered_table(const FitReport& report, const CenteredForm& form) {
  const Parameters& parameters = form.expansion.parameters;
  return fmt::format(
      "  Centered form, which loses no digits to cancellation{}:\n{}",
      form.expansion.chebyshev ? " (Tk is the Chebyshev polynomial of degree k)" : "",
      format_term_table(
          report, report.list_centered_terms(form),
          {{"coefficient", joined(parameters.weights, parameters.intercept), form.digits}}));
}

std::string target_summary(const FitReport& report, std::size_t target, const TargetFit& fit) {
  TextTable scores({Align::left, Align::left}, 2);
  scores.add({"MSE", rounded(fit.mse)});
  scores.add({"R²", fit.r_squared ? rounded(*fit.r_squared) : "undefined"});
  if (fit.validation_mse) {
    scores.add({"validation MSE", rounded(*fit.validation_mse)});
  }
  const PrintedModel& printed = report.best().printed_models[target];
  return fmt::format(
      "Model of {}{}\n{}{}{}\n", printable(report.data.schema.targets[target]),
      report.formula ? ": " + printable(report.formula->text) : "",
      printed.is_usable ? coefficients_table(report, fit, printed.digits) : "",
      printed.centered_form ? format_centered_table(report, *printed.centered_form) : "",
      scores.text());
}

std::string rows_line(const FitReport& report, const FitResult& result) {
  std::string line = fmt::format("{} fitted", report.best().count_fitted_rows());
  if (result.validation_rows > 0) {
    line += fmt::format(", {} held out", result.validation_rows);
  }
  if (result.zero_weight_rows > 0) {
    line += fmt::format(", {} of weight 0", result.zero_weight_rows);
  }
  if (report.data.rows_dropped > 0) {
    line += fmt::format(", {} dropped for missing cells", report.data.rows_dropped);
  }
  return line;
}

void add_method(TextTable& table, const FitRun& run, bool has_formula) {
  const FitResult& result = run.result;
  const FitSettings& settings = result.settings;
  if (run.variant.l2 != 0 || run.variant.l1 != 0) {
    table.add({"Penalty", fmt::format("L2 {}, L1 {}", run.variant.l2, run.variant.l1)});
  }
  if (!run.descended()) {
    table.add({"Driver", has_formula
                             ? fmt::format("auto (Levenberg-Marquardt, {} steps)", result.steps)
                             : "auto (exact)"});
    return;
  }
  const std::string batches =
      settings.driver == Driver::full_batch
          ? ""
          : fmt::format("batch size {}, shuffle {}, ", settings.batch_size, name(settings.shuffle));
  table.add({"Driver", fmt::format("{} ({}{} gradient, {} optimizer)", name(settings.driver),
                                   batches, name(settings.gradient), name(settings.optimizer))});
  if (settings.learning_rate) {
    table.add({"Rate", fmt::format("{}{}, {} schedule", rounded(*settings.learning_rate, 6),
                                   settings.standardised ? " on standardised columns" : "",
                                   name(settings.schedule))});
  }
  const std::string slope = std::isfinite(result.gradient_norm)
                                ? ", ending at gradient norm " + rounded(result.gradient_norm, 3)
                                : "";
  table.add({"Epochs", fmt::format("{} ({} steps){}", result.epochs, result.steps, slope)});
}

}  // namespace

std::string summary(const FitReport& report) {
  const FitRun& best = report.best();
  const FitResult& result = best.result;
  std::string text = report.runs.size() > 1 ? runs_table(report) : "";
  text += fmt::format("{}: {}\n\n", name(result.status), printable(result.message));
  for (std::size_t target = 0; best.answered() && target < result.targets.size(); ++target) {
    text += target_summary(report, target, result.targets[target]);
  }
  TextTable facts({Align::left, Align::left});
  facts.add({"Rows", rows_line(report, result)});
  if (!report.data.left_out.empty()) {
    facts.add({"Left out", io::list_names(report.data.left_out)});
  }
  add_method(facts, best, report.formula.has_value());
  const std::string ranks = report.ranks > 1 ? fmt::format("{} ranks of ", report.ranks) : "";
  facts.add({"Time", fmt::format("{:.3f} s to load, {:.3f} s to fit ({}, {}, {}{} thread{})",
                                 report.data.load_seconds, report.fit_seconds,
                                 dtype_name(report.data.dtype), name(report.isa), ranks,
                                 report.threads, report.threads == 1 ? "" : "s")});
  return text + facts.text();
}

}  // namespace isograd::cli
