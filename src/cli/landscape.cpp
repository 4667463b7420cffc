#include "cli/landscape.hpp"

#include <algorithm>
#include <cmath>

namespace isograd::cli {
namespace {

constexpr std::size_t grid_points = 101;

// The range about its middle, at least so long.
Range at_least(Range range, double length) {
  const double growth =
      std::isfinite(length) ? std::max(length - (range.high - range.low), 0.0) : 0;
  return {range.low - growth / 2, range.high + growth / 2};
}

// A view of the points in which both the slope and the intercept visibly change the MSE.
std::pair<Range, Range> view_of(const Series& points, const MatrixView<double>& feature) {
  const Range slopes = extent(points.x).value_or(Range{});
  const Range intercepts = extent(points.y).value_or(Range{});
  Range x{feature(0, 0), feature(0, 0)};
  for (std::size_t row = 0; row < feature.rows; ++row) {
    x = {std::min(x.low, feature(row, 0)), std::max(x.high, feature(row, 0))};
  }
  const double reach = std::max(std::abs(x.low), std::abs(x.high));
  return {padded(at_least(slopes, (intercepts.high - intercepts.low) / reach), 0.3),
          padded(at_least(intercepts, (slopes.high - slopes.low) * (x.high - x.low) / 8), 0.3)};
}

Panel downhill_panel(const Engine& engine, const LoadedData& data,
                     const std::vector<Parameters>& points,
                     const std::vector<Evaluation>& evaluations) {
  Series marks{
      .label = "point", .style = points.size() > 50 ? Style::scatter : Style::ring, .colour = ink};
  for (const Parameters& point : points) {
    marks.x.push_back(point.weights[0]);
    marks.y.push_back(point.intercept.value_or(0));
  }
  const RowBlock sample = data.sample(engine);
  Panel panel = line_landscape(engine, sample.view(), sample.shape.rows < data.shape().rows, marks);
  const Range x = panel.surface.value().x;
  const Range y = panel.surface.value().y;
  // Each stroke is as long on the page as the others.
  const double length = 0.12 / std::max(1.0, std::sqrt(static_cast<double>(points.size())) / 6);
  Series strokes{.label = "against the gradient", .colour = 1};
  for (std::size_t index = 0; index < points.size(); ++index) {
    const double across = evaluations[index].gradient.weights[0];
    const double up = evaluations[index].gradient.intercept.value_or(0);
    const double rate = length / std::hypot(across / (x.high - x.low), up / (y.high - y.low));
    strokes.x.insert(strokes.x.end(), {marks.x[index], marks.x[index] - rate * across, NAN});
    strokes.y.insert(strokes.y.end(), {marks.y[index], marks.y[index] - rate * up, NAN});
  }
  // Thinning would join one stroke to another.
  if (thinned(strokes).x.size() == strokes.x.size()) {
    panel.series.push_back(std::move(strokes));
  }
  panel.series.push_back(std::move(marks));
  return panel;
}

Panel losses_panel(const std::vector<Evaluation>& evaluations) {
  Series losses{.style = Style::path};
  for (const Evaluation& evaluation : evaluations) {
    losses.y.push_back(evaluation.loss);
    losses.x.push_back(static_cast<double>(losses.y.size()));
  }
  const Range range = extent(losses.y).value_or(Range{});
  return {.title = "Loss at each point",
          .x = {.label = "point", .whole_numbers = true},
          .y = {.label = "loss", .logarithmic = range.low > 0 && range.high > 30 * range.low},
          .series = {std::move(losses)}};
}

}  // namespace

Panel line_landscape(const Engine& engine, const DatasetView<double>& sample, bool thinned,
                     const Series& points) {
  const auto [x, y] = view_of(points, sample.x);
  return {
      .title = thinned ? "MSE landscape of the sample" : "MSE landscape",
      .x = {"slope"},
      .y = {"intercept"},
      .surface = Surface{"", x, y, grid_points,
                         mse_landscape(engine, sample, {{0}, 0}, {0, x.low, x.high, grid_points},
                                       {1, y.low, y.high, grid_points})}};
}

Chart gradient_chart(const Engine& engine, const LoadedData& data, const std::string& label,
                     const std::vector<Parameters>& points,
                     const std::vector<Evaluation>& evaluations) {
  const bool line = data.shape().features == 1 && points.front().intercept;
  return {label,
          {line ? downhill_panel(engine, data, points, evaluations) : losses_panel(evaluations)}};
}

}  // namespace isograd::cli
