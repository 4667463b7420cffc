#pragma once

#include <optional>
#include <string>
#include <vector>

#include <isograd/fit.hpp>

#include "cli/data_options.hpp"
#include "cli/descent_options.hpp"
#include "cli/engine_options.hpp"
#include "cli/fit/formula_fit.hpp"

namespace isograd::cli {

enum class FitPanel { curve, actual, residuals, loss, landscape };

// Everything that the user asked of `fit`.
struct FitChoice {
  DataChoice data;
  FormulaChoice formula;
  DescentChoice descent;
  EngineChoice engine;

  std::optional<std::string> output;
  std::optional<std::string> init;
  std::optional<std::string> checkpoint;
  std::optional<std::string> resume;
  double checkpoint_seconds = 10;
  std::optional<std::string> plot;
  // Empty for those that suit the fit.
  std::vector<FitPanel> panels;

  void declare(Options& options);

  // Refuses options that contradict each other, before any data is read.
  void check(const Options& options) const;

  // Every combination of the listed rates and penalties.
  std::vector<Variant> variants() const;

  // The options that need no file and no data, as they are for the first variant.
  FitOptions fit_options() const;

 private:
  void declare_model(Options& options);
  void declare_descent(Options& options);
  void declare_files(Options& options);

  FitOptions fit_;
  std::vector<double> rates_;
  std::vector<double> l2_{0};
  std::vector<double> l1_{0};
  bool no_intercept_ = false;
  bool standard_errors_ = false;
};

Reader<Loss> loss_choice();

}  // namespace isograd::cli
