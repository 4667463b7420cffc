#pragma once

#include <optional>
#include <string>
#include <vector>

#include <isograd/curve_fit.hpp>
#include <isograd/fit.hpp>

#include "cli/fit/printed_model.hpp"
#include "cli/json.hpp"
#include "cli/loaded_data.hpp"

namespace isograd::cli {

// What a report says about the data. It holds no rows.
struct DataFacts {
  std::string label;
  io::Schema schema;
  io::Dtype dtype = io::Dtype::f64;
  std::size_t rows_dropped = 0;
  std::vector<std::string> left_out;
  std::vector<std::string> notices;
  std::optional<Parameters> truth;
  double load_seconds = 0;
};

DataFacts facts_of(const LoadedData& data, std::string label, double load_seconds);

struct FitRun {
  Variant variant;
  FitResult result;
  // The parameters of a formula that the data cannot determine.
  std::vector<std::string> undetermined = {};
  // One for each target, if the run has an answer; see choose_printed_models.
  std::vector<PrintedModel> printed_models = {};

  // The fitted rows whose weight is not 0.
  std::size_t count_fitted_rows() const { return result.rows - result.zero_weight_rows; }

  bool answered() const { return has_answer(result.status); }
  bool descended() const { return result.settings.driver != Driver::automatic; }

  // Summed over the targets.
  double mse() const;
  std::optional<double> validation_mse() const;
};

struct BoundFormula {
  std::string text;
  Curve curve;
};

// Everything that the summary, the JSON, the files and the plots are made from.
struct FitReport {
  DataFacts data;
  // A name for each coefficient, such as "x" or "x^2".
  std::vector<std::string> terms;
  bool intercept = true;
  // With a formula, the terms are its parameters and a model's coefficients their values.
  std::optional<BoundFormula> formula;
  Loss loss = Loss::mse;
  std::vector<FitRun> runs;
  // From before the runs, which have their own.
  std::vector<std::string> notices;
  Isa isa = Isa::reference;
  std::size_t threads = 1;
  std::size_t ranks = 1;
  double fit_seconds = 0;

  // The run that is reported in full and saved: of those with an answer, the one with the least MSE
  // on the held-out rows or, with none held out, on the fitted rows.
  std::size_t best_index() const;
  const FitRun& best() const { return runs[best_index()]; }

  // What sets a run apart from the others, such as "rate 0.1, L2 3".
  std::string label(const FitRun& run) const;

  // The indices of the terms that are reported: all but the powers of indicators.
  std::vector<std::size_t> list_reported_terms() const;

  // A name for each term of a centered form.
  std::vector<std::string> list_centered_terms(const CenteredForm& form) const;

  // The names of a history's parameters.
  std::vector<std::string> parameter_names() const;
};

// The text summary lists no more terms than this.
inline constexpr std::size_t max_printed_terms = 64;

template <class T>
std::vector<T> select_elements(const std::vector<T>& values,
                               const std::vector<std::size_t>& indices) {
  std::vector<T> selected;
  selected.reserve(indices.size());
  for (const std::size_t index : indices) {
    selected.push_back(values[index]);
  }
  return selected;
}

// Sets each run's `printed_models`, with a notice where its coefficients do not reproduce it. Only
// the process that can read the rows of `data` may call it.
void choose_printed_models(const Engine& engine, const LoadedData& data, FitReport& report);

std::vector<std::string> term_names(const io::Schema& schema, std::size_t degree);

// Each is defined in the file of its name.
std::string summary(const FitReport& report);
Json json(const FitReport& report);

}  // namespace isograd::cli
