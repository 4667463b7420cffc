#pragma once

#include <optional>
#include <string>
#include <vector>

#include <isograd/io/model_file.hpp>

#include "cli/fit/choice.hpp"
#include "cli/fit/report.hpp"
#include "cli/team.hpp"

namespace isograd::cli {

// The way from the user's choice to a report. It prints nothing and writes no file.
class Training {
 public:
  // Reads the files of --init and --resume, so that a bad one fails before the data is loaded.
  explicit Training(const FitChoice& choice);

  // The columns that the fit needs.
  io::Table read(const Engine& engine, const io::Reader& reader) const;

  // Fits the options to the data, and refuses those that make no sense for it.
  void prepare(const Shape& shape, DataFacts facts);

  // What the user should know of the data and the start.
  const std::vector<std::string>& notices() const { return report_.notices; }
  // Of the first run that descends, or else of the first.
  const FitSettings& settings() const { return settings_; }
  bool descends() const { return settings_.driver != Driver::automatic; }
  bool has_formula() const { return formula_.has_value(); }

  // `callback` sees a descent's progress. With --checkpoint, `save` is offered its state as often.
  FitReport run(Team& team, const Engine& engine, const LoadedData& data, Callback callback,
                std::function<void(const Checkpoint&)> save);

 private:
  void keep_history_for_plot(const Shape& shape);
  std::vector<FitRun> fit_variants(const Engine& engine, const Data& data,
                                   const FitOptions& options) const;

  const FitChoice& choice_;
  std::vector<Variant> variants_;
  FitOptions options_;
  std::optional<io::SavedModel> init_;
  std::optional<FormulaFit> formula_;
  FitSettings settings_;
  FitReport report_;
};

}  // namespace isograd::cli
