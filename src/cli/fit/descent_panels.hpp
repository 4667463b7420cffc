#pragma once

#include "cli/chart.hpp"
#include "cli/fit/report.hpp"

namespace isograd::cli {

// A run has the same colour in every panel; the first colour is the data's.
inline std::size_t run_colour(std::size_t index) {
  return index + 1;
}

// The run's entry in a legend: empty if it is alone, or one of too many and not the best.
std::string legend_entry(const FitReport& report, std::size_t index);

// Epochs and the parts of one, at a row of a run's history.
double epochs_at(const FitRun& run, const HistoryRow& row);

// The first row that has at most this share of the loss's whole fall still to come; null if none.
const HistoryRow* first_within(const History& history, double share);

bool is_thinned(const FitReport& report, const DatasetView<double>& sample);

// The loss of every run, epoch by epoch.
Panel loss_panel(const FitReport& report);

// The MSE over the slope and the intercept of a line, with the path of every run.
Panel landscape_panel(const Engine& engine, const FitReport& report,
                      const DatasetView<double>& sample);

}  // namespace isograd::cli
