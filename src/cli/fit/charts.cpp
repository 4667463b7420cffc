#include "cli/fit/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <isograd/error.hpp>

#include "cli/fit/descent_panels.hpp"
#include "cli/text_table.hpp"

namespace isograd::cli {
namespace {

constexpr std::size_t most_targets = 5;
constexpr std::size_t curve_points = 400;

std::vector<double> column(const MatrixView<double>& matrix, std::size_t index) {
  std::vector<double> values(matrix.rows);
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    values[row] = matrix(row, index);
  }
  return values;
}

// The start, and a few rows whose curves can be told from each other and from the last.
std::vector<const HistoryRow*> stages(const History& history) {
  std::vector<const HistoryRow*> rows;
  for (const double share : {1.0, 0.4, 0.1, 0.01}) {
    const HistoryRow* row = first_within(history, share);
    if (row != nullptr && row != first_within(history, 1e-4) &&
        (rows.empty() || row != rows.back())) {
      rows.push_back(row);
    }
  }
  return rows;
}

// The panels that show one target's rows.
class DataPanels {
 public:
  DataPanels(const Engine& engine, const FitReport& report, const RowBlock& sample,
             std::size_t target)
      : engine_(engine),
        report_(report),
        rows_(sample.view()),
        target_(target),
        name_(report.data.schema.targets[target]),
        actual_(column(rows_.y, target)) {}

  Panel curve() const {
    Panel panel{.title = "Data and fit",
                .x = {report_.data.schema.feature_names().front()},
                .y = {name_},
                .series = {{data_label(), column(rows_.x, 0), actual_, Style::scatter}}};
    const std::vector<double> x = spaced(extent(panel.series[0].x).value_or(Range{}), curve_points);
    const auto add = [&](std::string label, const Model& model, Style style, std::size_t colour) {
      panel.series.push_back(
          {std::move(label), x, predictions(MatrixView<double>::vector(x), model), style, colour});
    };
    const FitRun& best = report_.best();
    if (report_.runs.size() == 1) {
      std::size_t colour = run_colour(0);
      for (const HistoryRow* row : stages(best.result.history)) {
        add("epoch " + rounded(epochs_at(best, *row), 7), model_at(*row), Style::dashed, ++colour);
        panel.title = "The fit as training goes on";
      }
    }
    for (std::size_t index = 0; index < report_.runs.size(); ++index) {
      if (const FitRun& run = report_.runs[index]; run.answered()) {
        add(report_.runs.size() == 1 ? "fit" : legend_entry(report_, index),
            run.result.model(target_), Style::line, run_colour(index));
      }
    }
    // A curve far from the data would flatten it.
    std::vector<double> heights;
    for (const Series& series : panel.series) {
      heights.insert(heights.end(), series.y.begin(), series.y.end());
    }
    const Range near = padded(extent(actual_).value_or(Range{}), 0.5);
    const Range all = extent(heights).value_or(near);
    panel.y.range = padded({std::max(all.low, near.low), std::min(all.high, near.high)}, 0.05);
    return panel;
  }

  Panel actual() const {
    const std::vector<double> predicted =
        predictions(rows_.x, report_.best().result.model(target_));
    const Range range = extent(actual_).value_or(Range{});
    return {
        .title = "Predicted against actual",
        .x = {"actual " + name_},
        .y = {"predicted " + name_},
        .series = {
            {data_label(), actual_, predicted, Style::scatter},
            {"perfect fit", {range.low, range.high}, {range.low, range.high}, Style::dashed, ink}}};
  }

  Panel residuals() const {
    const std::vector<double> predicted =
        predictions(rows_.x, report_.best().result.model(target_));
    std::vector<double> residuals(predicted.size());
    std::ranges::transform(actual_, predicted, residuals.begin(), std::minus());
    const Range range = extent(predicted).value_or(Range{});
    return {.title = "Residuals",
            .x = {"predicted " + name_},
            .y = {"actual − predicted"},
            .series = {{"", predicted, residuals, Style::scatter},
                       {"", {range.low, range.high}, {0, 0}, Style::dashed, ink}}};
  }

 private:
  std::string data_label() const { return is_thinned(report_, rows_) ? "sample" : "data"; }

  std::vector<double> predictions(const MatrixView<double>& x, const Model& model) const {
    std::vector<double> values(x.rows);
    if (report_.formula) {
      predict(engine_, DatasetView<double>{x}, report_.formula->curve, model.coefficients, values);
    } else {
      predict(engine_, DatasetView<double>{x}, model, values);
    }
    return values;
  }

  Model model_at(const HistoryRow& row) const {
    const std::size_t terms = report_.terms.size();
    const double* first = &row.parameters[target_ * (terms + (report_.intercept ? 1 : 0))];
    return {{first, first + terms},
            report_.intercept ? std::optional(first[terms]) : std::nullopt,
            terms / rows_.features()};
  }

  const Engine& engine_;
  const FitReport& report_;
  DatasetView<double> rows_;
  std::size_t target_;
  std::string name_;
  std::vector<double> actual_;
};

std::string title(const FitReport& report) {
  const FitRun& best = report.best();
  const FitSettings& settings = best.result.settings;
  const bool penalised = best.variant.l2 != 0 || best.variant.l1 != 0;
  const std::string method = settings.driver == Driver::sgd ? "SGD"
                             : best.descended() ? fmt::format("{} descent", name(settings.driver))
                             : report.formula   ? "Levenberg-Marquardt"
                             : penalised        ? "penalised least squares"
                                                : "least squares";
  std::string text = fmt::format("{} by {}", report.data.label, method);
  if (!best.answered()) {
    return fmt::format("{}: {}", text, name(best.result.status));
  }
  if (const auto& targets = best.result.targets; targets.size() == 1) {
    text += ": MSE " + rounded(targets[0].mse, 4);
    text += targets[0].r_squared ? ", R² " + rounded(*targets[0].r_squared, 4) : "";
  }
  const std::string label = report.label(best);
  return label.empty() ? text : fmt::format("{} ({})", text, label);
}

}  // namespace

std::vector<FitPanel> choose_panels(const FitChoice& choice, const Shape& shape, bool descends,
                                    bool has_formula) {
  const FitOptions options = choice.fit_options();
  const bool line = !has_formula && shape.features == 1 && shape.targets == 1 &&
                    options.degree == 1 && options.intercept;
  for (const FitPanel panel : choice.panels) {
    if (panel == FitPanel::curve && shape.features != 1) {
      throw ArgumentError("--panels: curve needs data with one feature");
    }
    if (panel == FitPanel::loss && !descends && !has_formula) {
      throw ArgumentError("--panels: loss needs a descent, such as --driver full-batch");
    }
    if (panel == FitPanel::landscape && !line) {
      throw ArgumentError("--panels: landscape needs one target, one slope and an intercept");
    }
  }
  if (!choice.panels.empty()) {
    return choice.panels;
  }
  std::vector<FitPanel> panels{shape.features == 1 ? FitPanel::curve : FitPanel::actual};
  if (descends || shape.targets == 1) {
    panels.push_back(descends ? FitPanel::loss : FitPanel::residuals);
  }
  if (has_formula && !descends) {
    panels.push_back(FitPanel::loss);
  }
  if (descends && line) {
    panels.push_back(FitPanel::landscape);
  }
  return panels;
}

Chart fit_chart(const Engine& engine, const FitReport& report, const RowBlock& sample,
                const std::vector<FitPanel>& panels) {
  Chart chart{.title = title(report)};
  for (const FitPanel panel : panels) {
    if (panel == FitPanel::loss) {
      chart.panels.push_back(loss_panel(report));
    } else if (panel == FitPanel::landscape) {
      chart.panels.push_back(landscape_panel(engine, report, sample.view()));
    } else if (report.best().answered()) {
      for (std::size_t target = 0; target < std::min(sample.shape.targets, most_targets);
           ++target) {
        const DataPanels of(engine, report, sample, target);
        chart.panels.push_back(panel == FitPanel::curve    ? of.curve()
                               : panel == FitPanel::actual ? of.actual()
                                                           : of.residuals());
      }
    }
  }
  if (chart.panels.empty()) {
    chart.panels.push_back(loss_panel(report));
  }
  return chart;
}

}  // namespace isograd::cli
