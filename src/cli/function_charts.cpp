#include "cli/function_charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/text_table.hpp"

namespace isograd::cli {
namespace {

constexpr const char* value_label = "f";

std::string heading(const Expression& expression) {
  const std::vector<std::string>& names = expression.variables();
  return names.size() > 4 ? fmt::format("f = {}", expression.formula())
                          : fmt::format("f({}) = {}", fmt::join(names, ", "), expression.formula());
}

// The widest view in which the curve visibly follows its tangent near x.
double tangent_reach(const std::function<double(double)>& curve, double x, double slope) {
  const double widest = std::max(std::abs(x), 1.0);
  double reach = widest;
  for (int halvings = 0; halvings < 1000; ++halvings, reach /= 2) {
    const double step = reach / 8;
    const double above = curve(x + step) - curve(x);
    const double below = curve(x - step) - curve(x);
    const double miss = std::abs((above - below) / 2 - slope * step);
    if (x + step != x && miss <= 0.02 * (std::abs(slope) * step + 8 * std::abs(above + below))) {
      return reach;
    }
  }
  return widest;
}

Panel tangent_panel(Expression& expression, const NamedPoint& point, const Derivatives& gradient,
                    std::size_t variable) {
  std::vector<double> moved = point.values;
  const auto curve = [&](double x) {
    moved[variable] = x;
    return expression(moved);
  };
  const std::string& name = point.names[variable];
  const double x = point.values[variable];
  const double y = curve(x);
  const double slope = gradient.values[variable];
  const double reach = tangent_reach(curve, x, slope);
  Panel panel{.title = fmt::format("No reliable slope at {} = {}", name, rounded(x, 6)),
              .x = {name},
              .y = {value_label},
              .series = {sample_curve(curve, {x - reach, x + reach})}};
  panel.series[0].label = value_label;
  if (gradient.reliable[variable]) {
    panel.title = fmt::format("Slope {} at {} = {}", rounded(slope, 6), name, rounded(x, 6));
    const double run = 0.7 * reach;
    panel.series.push_back(
        {"tangent", {x - run, x + run}, {y - slope * run, y + slope * run}, Style::dashed});
  }
  panel.series.push_back({"", {x}, {y}, Style::ring, ink});
  return panel;
}

// The rows to draw on a map. A run that diverged leaves it after its first few steps.
std::span<const HistoryRow> rows_in_view(const DescentPath& run) {
  const History& rows = *run.history;
  if (run.status != Status::diverged || rows.size() < 3) {
    return rows;
  }
  const auto distance = [&](const HistoryRow& row) {
    double sum = 0;
    for (std::size_t index = 0; index < row.parameters.size(); ++index) {
      sum += std::abs(row.parameters[index] - rows[0].parameters[index]);
    }
    return sum;
  };
  return {rows.begin(), std::find_if(rows.begin() + 2, rows.end(), [&](const HistoryRow& row) {
            return !(distance(row) <= 4 * distance(rows[1]));
          })};
}

std::string run_label(std::span<const DescentPath> runs, std::size_t index) {
  constexpr std::size_t most_labels = 7;
  return runs.size() > 1 && runs.size() <= most_labels ? fmt::format("start {}", index + 1) : "";
}

Panel map_panel(Expression& expression, std::span<const DescentPath> runs) {
  const std::vector<std::string>& names = expression.variables();
  const bool curve = names.size() == 1;
  Panel panel{.title = "Descent path", .x = {names[0]}, .y = {curve ? value_label : names[1]}};
  Series starts{.label = "start", .style = Style::ring, .colour = ink};
  Series ends{.label = "end", .style = Style::star, .colour = ink};
  Series all;
  const auto append = [&](Series& series, const HistoryRow& row) {
    series.x.push_back(row.parameters[0]);
    series.y.push_back(curve ? row.value : row.parameters[1]);
  };
  for (std::size_t index = 0; index < runs.size(); ++index) {
    Series path{
        .label = runs.size() == 1 ? "steps" : "", .style = Style::path, .colour = index + 1};
    for (const HistoryRow& row : rows_in_view(runs[index])) {
      append(path, row);
      append(all, row);
    }
    panel.series.push_back(std::move(path));
    append(starts, runs[index].history->front());
    if (runs[index].status != Status::diverged) {
      append(ends, runs[index].history->back());
    }
  }
  panel.series.insert(panel.series.end(), {starts, ends});

  const Range x = padded(extent(all.x).value_or(Range{}), 0.25);
  if (curve) {
    Series graph = sample_curve([&](double at) { return expression({&at, 1}); }, x);
    graph.label = value_label;
    // Steep walls beyond the path would flatten the part that matters.
    const Range path = padded(extent(all.y).value_or(Range{}), 0.5);
    const Range whole = extent(graph.y).value_or(path);
    panel.y.range = padded({std::max(whole.low, path.low), std::min(whole.high, path.high)}, 0.06);
    panel.series.insert(panel.series.begin(), std::move(graph));
  } else {
    panel.surface =
        sample_surface([&](double across, double up) { return expression(std::array{across, up}); },
                       x, padded(extent(all.y).value_or(Range{}), 0.25));
    panel.surface->label = value_label;
  }
  return panel;
}

Panel history_panel(std::span<const DescentPath> runs, double HistoryRow::* column,
                    std::string title, std::string label) {
  Panel panel{.title = std::move(title), .x = {"step"}, .y = {std::move(label)}};
  std::vector<double> values;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const History& rows = *runs[index].history;
    Series series{.label = run_label(runs, index),
                  .style = rows.size() <= 60 ? Style::path : Style::line,
                  .colour = index + 1};
    for (const HistoryRow& row : rows) {
      series.x.push_back(static_cast<double>(row.step));
      series.y.push_back(row.*column);
      if (row.*column != 0) {
        values.push_back(row.*column);
      }
    }
    panel.series.push_back(std::move(series));
  }
  const Range range = extent(values).value_or(Range{});
  panel.y.logarithmic = range.low > 0 && range.high > 100 * range.low;
  panel.x.whole_numbers = true;
  return panel;
}

}  // namespace

Chart tangent_chart(Expression& expression, const NamedPoint& point, const Derivatives& gradient) {
  Chart chart{.title = heading(expression)};
  for (std::size_t variable = 0; variable < std::min<std::size_t>(point.names.size(), 6);
       ++variable) {
    chart.panels.push_back(tangent_panel(expression, point, gradient, variable));
  }
  return chart;
}

Chart descent_chart(Expression& expression, std::span<const DescentPath> runs) {
  Panel values = history_panel(runs, &HistoryRow::value, "Value at each step", value_label);
  if (runs.size() == 1) {
    values.title += fmt::format(" ({})", name(runs[0].status));
  }
  if (expression.variables().size() <= 2) {
    return {heading(expression), {map_panel(expression, runs), std::move(values)}};
  }
  return {heading(expression),
          {std::move(values),
           history_panel(runs, &HistoryRow::gradient_norm, "Gradient at each step", "norm")}};
}

}  // namespace isograd::cli
