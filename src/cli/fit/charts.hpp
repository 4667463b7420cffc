#pragma once

#include <vector>

#include "cli/chart.hpp"
#include "cli/fit/choice.hpp"
#include "cli/fit/report.hpp"

namespace isograd::cli {

// The panels that the user asked for, or those that suit the fit. Throws ArgumentError for one that
// this fit cannot have.
std::vector<FitPanel> choose_panels(const FitChoice& choice, const Shape& shape, bool descends,
                                    bool has_formula);

Chart fit_chart(const Engine& engine, const FitReport& report, const RowBlock& sample,
                const std::vector<FitPanel>& panels);

}  // namespace isograd::cli
