#include "cli/chart.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace isograd::cli {
namespace {

constexpr std::size_t most_points = 4000;

// One index from each stretch, at a place that no period in the data lines up with.
std::vector<std::size_t> scattered_indices(std::size_t size) {
  std::vector<std::size_t> kept(most_points);
  for (std::size_t stretch = 0; stretch < most_points; ++stretch) {
    const std::size_t first = size * stretch / most_points;
    const std::size_t length = size * (stretch + 1) / most_points - first;
    const double place = std::fmod(static_cast<double>(stretch) * std::numbers::phi, 1.0);
    kept[stretch] = first + static_cast<std::size_t>(place * static_cast<double>(length));
  }
  return kept;
}

// A descent moves most at its start, so that is kept whole; then each stretch keeps its extremes.
std::vector<std::size_t> outline_indices(const std::vector<double>& y) {
  constexpr std::size_t head = most_points / 4;
  constexpr std::size_t stretches = most_points / 3;
  std::vector<std::size_t> kept(head);
  for (std::size_t index = 0; index < head; ++index) {
    kept[index] = index;
  }
  const auto start = [&](std::size_t stretch) {
    return y.data() + head + (y.size() - 1 - head) * stretch / stretches;
  };
  for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
    const auto [low, high] = std::minmax_element(start(stretch), start(stretch + 1));
    kept.push_back(std::min(low, high) - y.data());
    kept.push_back(std::max(low, high) - y.data());
  }
  kept.push_back(y.size() - 1);
  return kept;
}

}  // namespace

std::optional<Range> extent(std::span<const double> values) {
  std::optional<Range> range;
  for (const double value : values) {
    if (std::isfinite(value)) {
      range = range ? Range{std::min(range->low, value), std::max(range->high, value)}
                    : Range{value, value};
    }
  }
  return range;
}

Range padded(Range range, double share) {
  const double length = range.high - range.low;
  const double size = std::abs(range.low);
  const double margin = length > 1e-13 * size ? share * length : size > 0 ? size / 2 : 1;
  return {range.low - margin, range.high + margin};
}

std::vector<double> spaced(Range range, std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t index = 0; index < count; ++index) {
    values[index] = std::lerp(range.low, range.high,
                              static_cast<double>(index) / static_cast<double>(count - 1));
  }
  return values;
}

Series sample_curve(const std::function<double(double)>& function, Range x) {
  Series curve{.x = spaced(x, 601)};
  curve.y.resize(curve.x.size());
  std::ranges::transform(curve.x, curve.y.begin(), function);
  return curve;
}

Surface sample_surface(const std::function<double(double, double)>& function, Range x, Range y) {
  Surface surface{.x = x, .y = y, .columns = 201};
  const std::vector<double> across = spaced(x, surface.columns);
  for (const double up : spaced(y, 141)) {
    for (const double along : across) {
      surface.heights.push_back(function(along, up));
    }
  }
  return surface;
}

Series thinned(const Series& series) {
  if (series.x.size() <= most_points) {
    return series;
  }
  Series thin{.label = series.label, .style = series.style, .colour = series.colour};
  for (const std::size_t index : series.style == Style::scatter ? scattered_indices(series.x.size())
                                                                : outline_indices(series.y)) {
    thin.x.push_back(series.x[index]);
    thin.y.push_back(series.y[index]);
  }
  return thin;
}

// Marching squares: in each cell, joins the places where the height crosses its sides.
std::vector<std::array<double, 4>> contour(const Surface& surface, double height) {
  const std::vector<double> x = spaced(surface.x, surface.columns);
  const std::vector<double> y = spaced(surface.y, surface.heights.size() / surface.columns);
  constexpr std::array<std::array<std::size_t, 2>, 5> corners{
      {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}}};
  std::vector<std::array<double, 4>> pieces;
  for (std::size_t row = 0; row + 1 < y.size(); ++row) {
    for (std::size_t column = 0; column + 1 < x.size(); ++column) {
      std::optional<std::array<double, 2>> entry;
      for (std::size_t side = 0; side < 4; ++side) {
        const auto [from_x, from_y] = corners[side];
        const auto [to_x, to_y] = corners[side + 1];
        const double from = surface.heights[(row + from_y) * x.size() + column + from_x] - height;
        const double to = surface.heights[(row + to_y) * x.size() + column + to_x] - height;
        if (!std::isfinite(from - to) || (from < 0) == (to < 0)) {
          continue;
        }
        const double share = from / (from - to);
        const std::array crossing{std::lerp(x[column + from_x], x[column + to_x], share),
                                  std::lerp(y[row + from_y], y[row + to_y], share)};
        if (entry) {
          pieces.push_back({(*entry)[0], (*entry)[1], crossing[0], crossing[1]});
          entry.reset();
        } else {
          entry = crossing;
        }
      }
    }
  }
  return pieces;
}

}  // namespace isograd::cli
