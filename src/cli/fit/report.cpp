#include "cli/fit/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "regression/basis.hpp"

namespace isograd::cli {

DataFacts facts_of(const LoadedData& data, std::string label, double load_seconds) {
  return {std::move(label), data.schema(),  data.dtype(), data.rows_dropped(),
          data.left_out(),  data.notices(), data.truth(), load_seconds};
}

double FitRun::mse() const {
  double sum = 0;
  for (const TargetFit& target : result.targets) {
    sum += target.mse;
  }
  return sum;
}

std::optional<double> FitRun::validation_mse() const {
  std::optional<double> sum;
  for (const TargetFit& target : result.targets) {
    if (target.validation_mse) {
      sum = sum.value_or(0) + *target.validation_mse;
    }
  }
  return sum;
}

std::size_t FitReport::best_index() const {
  const auto rank = [](const FitRun& run) {
    const double mse = run.answered() ? run.validation_mse().value_or(run.mse()) : NAN;
    return std::pair(!run.answered(), std::isnan(mse) ? HUGE_VAL : mse);
  };
  return std::ranges::min_element(runs, {}, rank) - runs.begin();
}

std::string FitReport::label(const FitRun& run) const {
  const auto varies = [&](auto member) {
    return std::ranges::any_of(
        runs, [&](const FitRun& other) { return other.variant.*member != run.variant.*member; });
  };
  std::vector<std::string> parts;
  if (varies(&Variant::learning_rate)) {
    parts.push_back(fmt::format("rate {}", run.variant.learning_rate.value_or(0)));
  }
  if (varies(&Variant::l2)) {
    parts.push_back(fmt::format("L2 {}", run.variant.l2));
  }
  if (varies(&Variant::l1)) {
    parts.push_back(fmt::format("L1 {}", run.variant.l1));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::size_t> FitReport::list_reported_terms() const {
  const Model& model = best().result.targets.front().last_iterate;
  std::vector<std::size_t> indices;
  for (std::size_t term = 0; term < terms.size(); ++term) {
    if (!regression::is_omitted_term(model.indicator_features, model.degree, term)) {
      indices.push_back(term);
    }
  }
  return indices;
}

std::vector<std::string> FitReport::list_centered_terms(const CenteredForm& form) const {
  const std::size_t degree = terms.size() / form.expansion.centre.size();
  std::vector<std::string> names;
  names.reserve(terms.size());
  for (std::size_t term = 0; term < terms.size(); ++term) {
    names.push_back(
        form.format_term(terms[term - term % degree], term / degree, term % degree + 1));
  }
  return names;
}

std::vector<std::string> FitReport::parameter_names() const {
  std::vector<std::string> names;
  for (const std::string& target : data.schema.targets) {
    const std::string prefix = data.schema.targets.size() > 1 ? target + ":" : "";
    for (const std::string& term : terms) {
      names.push_back(prefix + term);
    }
    if (intercept) {
      names.push_back(prefix + "intercept");
    }
  }
  return names;
}

void choose_printed_models(const Engine& engine, const LoadedData& data, FitReport& report) {
  constexpr std::size_t sample_row_count = 1000;
  // JSON has all 17 digits, so only a polynomial can need another form there.
  const bool is_polynomial = report.best().result.targets.front().last_iterate.degree > 1;
  const bool needs_sample = is_polynomial || report.terms.size() <= max_printed_terms;
  const RowBlock sample = needs_sample ? data.sample(engine, sample_row_count) : RowBlock();
  const FitRun& best = report.best();
  for (FitRun& run : report.runs) {
    if (!run.answered()) {
      continue;
    }
    for (const TargetFit& fit : run.result.targets) {
      run.printed_models.push_back(
          is_polynomial || (needs_sample && &run == &best)
              ? choose_printed_model(engine, sample.view().x, fit,
                                     report.formula ? &report.formula->curve : nullptr)
              : PrintedModel());
    }
    if (!std::ranges::all_of(run.printed_models, &PrintedModel::is_usable)) {
      run.result.notices.emplace_back(
          "the coefficients of plain powers cancel beyond double precision and do not reproduce "
          "the fit; use the centered form (centered_form in --json) or a saved model");
    }
  }
}

std::vector<std::string> term_names(const io::Schema& schema, std::size_t degree) {
  std::vector<std::string> names;
  for (const std::string& feature : schema.feature_names()) {
    names.push_back(feature);
    for (std::size_t power = 2; power <= degree; ++power) {
      names.push_back(fmt::format("{}^{}", feature, power));
    }
  }
  return names;
}

}  // namespace isograd::cli
