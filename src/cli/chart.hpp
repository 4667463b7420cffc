#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

// What a plot shows, apart from how it is drawn. All text is shown as it is.

namespace isograd::cli {

struct Range {
  double low = 0;
  double high = 0;
};

struct Axis {
  std::string label = {};
  // Values that are not positive are left out.
  bool logarithmic = false;
  // By default, that of the surface or else of the series.
  std::optional<Range> range = {};
  // By default, round numbers.
  std::vector<double> ticks = {};
  // No tick falls between whole numbers.
  bool whole_numbers = false;
};

enum class Style {
  line,
  dashed,
  // A line with a dot at each point.
  path,
  // Small dots, for data.
  scatter,
  // Large symbols, for a few special points.
  ring,
  star,
};

// Points that are not finite break a line. A long series is thinned when it is drawn.
struct Series {
  // Empty for none in the legend.
  std::string label = {};
  std::vector<double> x = {};
  std::vector<double> y = {};
  Style style = Style::line;
  // A place in the palette, or `ink`. By default, the series' place in its panel.
  std::optional<std::size_t> colour = {};
};

// Nearly black.
inline constexpr std::size_t ink = static_cast<std::size_t>(-1);

// Heights on an even grid that includes the ends of both ranges, drawn as a contour map.
struct Surface {
  std::string label = {};
  Range x = {};
  Range y = {};
  std::size_t columns = 0;
  // Row by row, from the lowest y.
  std::vector<double> heights = {};
};

struct Panel {
  std::string title = {};
  Axis x = {};
  Axis y = {};
  std::vector<Series> series = {};
  std::optional<Surface> surface = {};
};

// Up to three panels stand side by side; more fill further rows.
struct Chart {
  std::string title = {};
  std::vector<Panel> panels = {};
};

// From the least finite value to the greatest, if there is any.
std::optional<Range> extent(std::span<const double> values);

// Wider at each end by a share of its length, and never empty.
Range padded(Range range, double share);

// Evenly spaced, with both ends.
std::vector<double> spaced(Range range, std::size_t count);

Series sample_curve(const std::function<double(double)>& function, Range x);
Surface sample_surface(const std::function<double(double, double)>& function, Range x, Range y);

// At most a few thousand points. A line keeps its start, its end and its peaks.
Series thinned(const Series& series);

// The pieces of a surface's contour at one height, each as x, y, x, y.
std::vector<std::array<double, 4>> contour(const Surface& surface, double height);

}  // namespace isograd::cli
