#include "cli/gnuplot_script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/console.hpp"
#include "cli/text_table.hpp"

namespace isograd::cli {
namespace {

// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
constexpr std::array palette{"0072b2", "d55e00", "009e73", "cc79a7", "e69f00", "56b4e9", "7f7f7f"};
constexpr int contour_levels = 14;
constexpr std::size_t label_room = 44;
// gnuplot's own arithmetic overflows on larger values.
constexpr double largest_value = 1e300;

// Between single quotes gnuplot runs no `command`, expands no @macro and reads no escape. Only a
// quote or the end of the line can end the string. Longer text than `room` loses its middle.
std::string quoted(std::string_view text, std::size_t room) {
  const std::string shown = valid_utf8(printable(text));
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  const auto length = static_cast<std::size_t>(std::ranges::count_if(shown, starts_character));
  std::string result = "'";
  std::size_t position = 0;
  for (const char byte : shown) {
    position += starts_character(byte) ? 1 : 0;
    if (length <= room || position < room / 2 || position > length - room / 2) {
      // A typographic quote reads the same, and needs no escape.
      result += byte == '\'' ? std::string("’") : std::string(1, byte);
    } else if (position == room / 2 && starts_character(byte)) {
      result += "…";
    }
  }
  return result + "'";
}

bool drawable(double value, const Axis& axis) {
  return std::abs(value) <= largest_value && (!axis.logarithmic || value >= 1 / largest_value);
}

Range range_of(const Panel& panel, const Axis& axis, std::vector<double> Series::* coordinate) {
  if (axis.range) {
    return *axis.range;
  }
  if (panel.surface) {
    return coordinate == &Series::x ? panel.surface->x : panel.surface->y;
  }
  std::vector<double> values;
  for (const Series& series : panel.series) {
    for (std::size_t index = 0; index < series.x.size(); ++index) {
      if (drawable(series.x[index], panel.x) && drawable(series.y[index], panel.y)) {
        const double value = (series.*coordinate)[index];
        values.push_back(axis.logarithmic ? std::log10(value) : value);
      }
    }
  }
  const Range range = padded(extent(values).value_or(Range{}), 0.04);
  const auto power = [](double exponent) {
    return std::pow(10, std::clamp(exponent, -300., 300.));
  };
  return axis.logarithmic ? Range{power(range.low), power(range.high)} : range;
}

// Enough significant digits to tell apart numbers that lie `gap` from each other in the range.
int digits_for(Range range, double gap, int least) {
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  const double digits = std::ceil(std::log10(size / gap)) + 1;
  return digits > least ? static_cast<int>(std::min(digits, 16.0)) : least;
}

// At most about `room` round numbers.
std::vector<double> round_ticks(Range range, bool logarithmic, double room) {
  std::vector<double> ticks;
  const double decades = logarithmic ? std::log10(range.high) - std::log10(range.low) : 0;
  if (decades >= 1) {
    const int stride = static_cast<int>(std::ceil(decades / room));
    const int first = static_cast<int>(std::floor(std::log10(range.low) / stride)) * stride;
    for (int exponent = first; exponent <= std::log10(range.high); exponent += stride) {
      const double power = std::pow(10, exponent);
      ticks.push_back(power);
      if (3 * decades <= room + 1) {
        ticks.insert(ticks.end(), {2 * power, 5 * power});
      }
    }
    return ticks;
  }
  const double least = (range.high - range.low) / room;
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double gap = power * (least > 5 * power ? 10 : least > 2 * power ? 5 : 2);
  for (int index = 0; index <= room; ++index) {
    ticks.push_back((std::ceil(range.low / gap) + index) * gap);
  }
  return ticks;
}

std::string axis_commands(char name, const Axis& axis, Range range, double room) {
  const int digits = digits_for(range, (range.high - range.low) / room, 6);
  if (name == 'x' && digits > 6) {
    room /= 2;
  }
  std::vector<std::string> ticks;
  for (const double tick :
       axis.ticks.empty() ? round_ticks(range, axis.logarithmic, room) : axis.ticks) {
    if (!axis.whole_numbers || std::abs(tick - std::round(tick)) < 1e-9) {
      ticks.push_back(fmt::format("'{}' {:.17e}", rounded(tick, digits), tick));
    }
  }
  return fmt::format(
      "unset logscale {0}\nset {0}range [{1:.17e}:{2:.17e}]\n{3}set {0}label {4}\n"
      "set {0}tics ({5})\n",
      name, range.low, range.high, axis.logarithmic ? fmt::format("set logscale {}\n", name) : "",
      quoted(axis.label, 40), fmt::join(ticks, ", "));
}

// One plot command and the data that follows it.
struct Layers {
  std::vector<std::string> clauses;
  std::string data;

  void add(std::string_view clause, std::string_view rows) {
    clauses.push_back(fmt::format("'-' {}", clause));
    data.append(rows).append("e\n");
  }
};

// Shades by log(1 + (height − least) / knee), so that a valley's floor has contours as well as its
// walls. Returns the commands for the colour bar.
std::string add_surface(Layers& layers, Surface surface) {
  std::vector<double> sorted;
  std::ranges::copy_if(surface.heights, std::back_inserter(sorted),
                       [](double height) { return drawable(height, {}); });
  std::ranges::sort(sorted);
  if (sorted.empty() || sorted.front() == sorted.back()) {
    return "";
  }
  const Range heights{sorted.front(), sorted.back()};
  const double span = heights.high - heights.low;
  const double knee = std::max(sorted[sorted.size() / 25] - heights.low, 1e-12 * span);
  const double top = std::log1p(span / knee);
  const auto shade_of = [&](double height) {
    return std::log1p((height - heights.low) / knee) / top;
  };

  const std::vector<double> x = spaced(surface.x, surface.columns);
  const std::vector<double> y = spaced(surface.y, surface.heights.size() / surface.columns);
  std::string rows;
  for (std::size_t index = 0; index < surface.heights.size(); ++index) {
    double& shade = surface.heights[index];
    shade = drawable(shade, {}) ? shade_of(shade) : std::nan("");
    rows += fmt::format("{} {} {:.4f}\n", x[index % x.size()], y[index / x.size()], shade);
  }
  layers.add("using 1:2:3 with image notitle", rows);

  rows.clear();
  std::vector<std::string> ticks;
  for (int level = 1; level < contour_levels; ++level) {
    const double shade = static_cast<double>(level) / contour_levels;
    for (const auto& piece : contour(surface, shade)) {
      rows += fmt::format("{} {} {} {}\n", piece[0], piece[1], piece[2] - piece[0],
                          piece[3] - piece[1]);
    }
    if (level % 2 == 1) {
      const double rise = knee * std::expm1(shade * top);
      const double unit = std::pow(10, std::floor(std::log10(rise / 3)));
      const double height = std::round((heights.low + rise) / unit) * unit;
      ticks.push_back(fmt::format("'{}' {}", rounded(height, digits_for({height, height}, rise, 6)),
                                  shade_of(height)));
    }
  }
  if (!rows.empty()) {
    layers.add("with vectors nohead lw 0.8 lc rgb '#7d93a8' notitle", rows);
  }
  return fmt::format("set rmargin 5\nset cblabel {}\nset cbtics ({})\n", quoted(surface.label, 40),
                     fmt::join(ticks, ", "));
}

std::string_view style_clause(const Series& series) {
  switch (series.style) {
    case Style::dashed:
      return "lines lw 2.5 dt (16,9)";
    case Style::path:
      return series.x.size() > 200 ? "linespoints lw 2 pt 7 ps 0.5*dot"
                                   : "linespoints lw 2 pt 7 ps 1.1*dot";
    case Style::scatter:
      return series.x.size() > 500 ? "points pt 7 ps 0.5*dot" : "points pt 7 ps 1.2*dot";
    case Style::ring:
      return "points pt 6 ps 2.6*dot lw 2.5";
    case Style::star:
      return "points pt 3 ps 2.6*dot lw 2.5";
    default:
      return "lines lw 3";
  }
}

void add_series(Layers& layers, const Panel& panel, std::size_t place) {
  const Series series = thinned(panel.series[place]);
  std::string rows;
  bool any = false;
  for (std::size_t index = 0; index < series.x.size(); ++index) {
    const bool shown = drawable(series.x[index], panel.x) && drawable(series.y[index], panel.y);
    rows += shown ? fmt::format("{} {}\n", series.x[index], series.y[index]) : "\n";
    any = any || shown;
  }
  const std::size_t colour = series.colour.value_or(place);
  if (any) {
    layers.add(fmt::format("with {} lc rgb '#{}{}' title {}", style_clause(series),
                           series.style == Style::scatter ? "60" : "",
                           colour == ink ? "222222" : palette[colour % palette.size()],
                           quoted(series.label, label_room)),
               rows);
  }
}

std::string panel_commands(const Panel& panel, std::size_t columns) {
  Layers layers;
  std::string commands = panel.surface ? add_surface(layers, *panel.surface) : "set rmargin 3\n";
  for (std::size_t place = 0; place < panel.series.size(); ++place) {
    add_series(layers, panel, place);
  }
  if (layers.clauses.empty()) {
    layers.clauses.emplace_back("NaN notitle");
  }
  commands +=
      axis_commands('x', panel.x, range_of(panel, panel.x, &Series::x), columns > 1 ? 5 : 9);
  commands += axis_commands('y', panel.y, range_of(panel, panel.y, &Series::y), 8);
  return commands +
         fmt::format("set title {}\n{}\nplot {}\n{}",
                     quoted(panel.title, columns > 1 ? 108 / columns : 90),
                     panel.surface ? "unset grid" : "set grid back lt 1 lc rgb '#e4e4e4'",
                     fmt::join(layers.clauses, ", "), layers.data);
}

// The lines that the longest legend takes. All panels leave that much room, so their axes line up.
std::size_t legend_lines(const Chart& chart, std::size_t columns) {
  std::size_t lines = 0;
  for (const Panel& panel : chart.panels) {
    std::size_t entries = 0;
    std::size_t longest = 0;
    for (const Series& series : panel.series) {
      entries += series.label.empty() ? 0 : 1;
      longest = std::max(longest, std::min(series.label.size(), label_room));
    }
    const std::size_t across =
        std::max<std::size_t>((columns > 1 ? 96 / columns : 80) / (longest + 7), 1);
    lines = std::max(lines, (entries + across - 1) / across);
  }
  return lines;
}

std::string terminal(PlotFormat format, std::size_t width, std::size_t height) {
  switch (format) {
    case PlotFormat::svg:
      return fmt::format("svg size {},{} dynamic font 'sans-serif,20' background 'white'", width,
                         height);
    case PlotFormat::png:
      return fmt::format("pngcairo size {},{} font 'sans,15'", width, height);
    default:
      return fmt::format("pdfcairo size {}in,{}in font 'sans,22'", static_cast<double>(width) / 100,
                         static_cast<double>(height) / 100);
  }
}

}  // namespace

std::string gnuplot_script(const Chart& chart, PlotFormat format) {
  const std::size_t count = std::max<std::size_t>(chart.panels.size(), 1);
  const std::size_t rows = (count + 2) / 3;
  const std::size_t columns = (count + rows - 1) / rows;
  std::string script = fmt::format(
      "set encoding utf8\n"
      "set terminal {} noenhanced\n"
      "set border 3 lc rgb '#555555'\n"
      "set tics nomirror out scale 0.6 textcolor rgb '#333333'\n"
      "set bmargin {}\n"
      "dot = {}\n"
      "set key bmargin center horizontal Left reverse samplen 2 width 1\n"
      "set clip two\n"
      "set palette defined (0 '#fffbe6', 1 '#e0f0e3', 2 '#b9dbe8', 3 '#93b4d9')\n"
      "set cbrange [0:1]\n"
      "set multiplot layout {},{} title {} font ',{}'\n",
      terminal(format, columns > 1 ? 1600 : 1280, rows > 1 ? 500 * rows : 720),
      4 + legend_lines(chart, columns), format == PlotFormat::png ? 1 : 0.75, rows, columns,
      quoted(chart.title, 72), format == PlotFormat::png ? 20 : 27);
  for (const Panel& panel : chart.panels) {
    script += panel_commands(panel, columns);
  }
  return script + "unset multiplot\nunset output\n";
}

}  // namespace isograd::cli
