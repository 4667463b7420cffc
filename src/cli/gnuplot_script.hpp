#pragma once

#include <string>

#include "cli/chart.hpp"

namespace isograd::cli {

enum class PlotFormat { svg, png, pdf };

// A script, with its data inline, that writes the picture to standard output. It names no file.
std::string gnuplot_script(const Chart& chart, PlotFormat format);

}  // namespace isograd::cli
