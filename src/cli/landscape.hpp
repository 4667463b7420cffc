#pragma once

#include <string>
#include <vector>

#include <isograd/gradient.hpp>

#include "cli/chart.hpp"
#include "cli/loaded_data.hpp"

// Pictures of the MSE as a function of the parameters.
namespace isograd::cli {

// A contour map over the slope and the intercept of a line, wide enough for `points`.
Panel line_landscape(const Engine& engine, const DatasetView<double>& sample, bool thinned,
                     const Series& points);

// For a line, the points on its landscape, each with the way downhill; otherwise their losses.
Chart gradient_chart(const Engine& engine, const LoadedData& data, const std::string& label,
                     const std::vector<Parameters>& points,
                     const std::vector<Evaluation>& evaluations);

}  // namespace isograd::cli
