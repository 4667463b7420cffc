#pragma once

#include <optional>
#include <string>
#include <vector>

#include <isograd/curve_fit.hpp>
#include <isograd/io/model_file.hpp>
#include <isograd/io/reader.hpp>

#include "cli/fit/report.hpp"
#include "cli/options.hpp"
#include "cli/point.hpp"

namespace isograd::cli {

struct Bound {
  std::string parameter;
  double lower = 0;
  double upper = 0;
};

// The options of `fit` that give a formula.
struct FormulaChoice {
  std::optional<std::string> model;
  NamedPoint start;
  std::vector<Bound> bounds;

  void declare(Options& options);
};

// What fitting a formula does differently from a linear fit.
class FormulaFit {
 public:
  // Absent if neither the options nor the model of --init give a formula. Throws ArgumentError for
  // options that contradict each other.
  static std::optional<FormulaFit> of(const FormulaChoice& choice, const io::ReadOptions& reading,
                                      const std::optional<io::SavedModel>& init);

  // The target, the weights and the columns that the formula uses.
  io::Table read(const io::Reader& reader) const;

  // Binds the formula to the report's data, and puts its parameters in the place of terms.
  void prepare(FitReport& report);

  // The parameters come back as the coefficients of a model without an intercept.
  FitRun run(const Engine& engine, const Data& data, FitOptions options,
             const Variant& variant) const;

 private:
  FormulaFit(std::string text, NamedPoint start, const std::vector<Bound>& bounds,
             io::ReadOptions reading);

  std::string text_;
  NamedPoint start_;
  io::ReadOptions reading_;
  CurveOptions options_;
  Curve curve_;
};

}  // namespace isograd::cli
