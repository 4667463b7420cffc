#include "cli/fit/descent_panels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/landscape.hpp"

namespace isograd::cli {
namespace {

constexpr std::size_t most_legend_entries = 7;

bool diverged(const FitRun& run) {
  return run.result.status == Status::diverged;
}

// The rows that decide what a panel shows. A run that diverged soon leaves the picture.
std::span<const HistoryRow> rows_in_view(const FitRun& run, double growth) {
  const History& rows = run.result.history;
  return {rows.begin(), std::ranges::find_if(rows, [&](const HistoryRow& row) {
            return diverged(run) && !(row.value <= growth * rows.front().value);
          })};
}

std::string loss_name(const FitReport& report) {
  const bool penalised = std::ranges::any_of(
      report.runs, [](const FitRun& run) { return run.variant.l2 != 0 || run.variant.l1 != 0; });
  return std::string(report.loss == Loss::mse ? "MSE" : "half MSE") +
         (penalised ? " + penalty" : "");
}

}  // namespace

std::string legend_entry(const FitReport& report, std::size_t index) {
  const FitRun& run = report.runs[index];
  if (report.runs.size() == 1 ||
      (report.runs.size() > most_legend_entries && index != report.best_index())) {
    return "";
  }
  return report.label(run) + (diverged(run) ? " (diverged)" : "");
}

double epochs_at(const FitRun& run, const HistoryRow& row) {
  // An epoch visits the rows of weight 0, unless a validation split has left them out.
  const std::size_t epoch_rows =
      run.result.validation_rows > 0 ? run.count_fitted_rows() : run.result.rows;
  const std::size_t epoch_steps = (epoch_rows - 1) / run.result.settings.batch_size + 1;
  return static_cast<double>(row.step) / static_cast<double>(epoch_steps);
}

const HistoryRow* first_within(const History& history, double share) {
  const auto found = std::ranges::find_if(history, [&](const HistoryRow& row) {
    return row.value - history.back().value <= share * (history[0].value - history.back().value);
  });
  return found == history.end() ? nullptr : &*found;
}

bool is_thinned(const FitReport& report, const DatasetView<double>& sample) {
  return sample.rows() < report.best().count_fitted_rows() + report.best().result.validation_rows;
}

Panel loss_panel(const FitReport& report) {
  Panel panel{.title = "Loss during training", .x = {"epoch"}, .y = {loss_name(report)}};
  const double growth = report.best().answered() ? 5 : HUGE_VAL;
  std::vector<double> in_view;
  double last_epoch = 0;
  for (std::size_t index = 0; index < report.runs.size(); ++index) {
    const FitRun& run = report.runs[index];
    Series series{.label = legend_entry(report, index),
                  .style = run.result.history.size() <= 60 ? Style::path : Style::line,
                  .colour = run_colour(index)};
    for (const HistoryRow& row : run.result.history) {
      series.x.push_back(epochs_at(run, row));
      series.y.push_back(row.value);
      last_epoch = std::max(last_epoch, series.x.back());
    }
    for (const HistoryRow& row : rows_in_view(run, growth)) {
      in_view.push_back(row.value > 0 ? row.value : NAN);
    }
    panel.series.push_back(std::move(series));
  }
  const Range range = extent(in_view).value_or(Range{});
  panel.y.logarithmic = range.low > 0 && range.high > 30 * range.low;
  if (report.best().answered() && std::ranges::any_of(report.runs, diverged)) {
    panel.y.range = {panel.y.logarithmic ? range.low / 1.5 : 0, range.high * 1.5};
  }
  // A fall that is over at once would hug the axis.
  panel.x.logarithmic =
      last_epoch >= 100 && std::ranges::all_of(report.runs, [&](const FitRun& run) {
        const HistoryRow* settled = first_within(run.result.history, 0.02);
        return !diverged(run) && settled != nullptr && epochs_at(run, *settled) < last_epoch / 50;
      });
  panel.x.whole_numbers = last_epoch >= 3;
  return panel;
}

Panel landscape_panel(const Engine& engine, const FitReport& report,
                      const DatasetView<double>& sample) {
  std::vector<Series> marks;
  Series in_view;
  const auto append = [](Series& series, const HistoryRow& row) {
    series.x.push_back(row.parameters[0]);
    series.y.push_back(row.parameters[1]);
  };
  const bool answered = report.best().answered();
  std::vector<Series> ends;
  for (std::size_t index = 0; index < report.runs.size(); ++index) {
    const FitRun& run = report.runs[index];
    Series path{.style = Style::path, .colour = run_colour(index)};
    for (const HistoryRow& row : rows_in_view(run, answered ? 10 : 1e5)) {
      append(path, row);
      append(in_view, row);
    }
    marks.push_back(std::move(path));
    // Runs often share a valley, and differ only in how far they come.
    if (run.answered() && index != report.best_index()) {
      const Model& model = run.result.model();
      ends.push_back({"",
                      {model.coefficients[0]},
                      {model.intercept.value_or(0)},
                      Style::star,
                      run_colour(index)});
    }
  }
  marks.insert(marks.end(), ends.begin(), ends.end());
  if (!in_view.x.empty()) {
    marks.push_back({"start", {in_view.x[0]}, {in_view.y[0]}, Style::ring, ink});
  } else {
    in_view = {.x = {0}, .y = {0}};
  }
  if (answered) {
    const Model& model = report.best().result.model();
    in_view.x.push_back(model.coefficients[0]);
    in_view.y.push_back(model.intercept.value_or(0));
    marks.push_back({"fit", {in_view.x.back()}, {in_view.y.back()}, Style::star, ink});
  }
  Panel panel = line_landscape(engine, sample, is_thinned(report, sample), in_view);
  panel.series = std::move(marks);
  return panel;
}

}  // namespace isograd::cli
