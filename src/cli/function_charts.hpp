#pragma once

#include <span>
#include <string>

#include <isograd/derivative.hpp>
#include <isograd/descent.hpp>

#include "cli/chart.hpp"
#include "cli/expression.hpp"
#include "cli/point.hpp"

namespace isograd::cli {

// The expression and its tangent along each of the first six variables.
Chart tangent_chart(Expression& expression, const NamedPoint& point, const Derivatives& gradient);

struct DescentPath {
  // Not empty.
  const History* history;
  Status status;
};

// The paths on the curve of one variable or the contour map of two, beside the value at each step.
// With more variables, the value and the gradient's norm at each step.
Chart descent_chart(Expression& expression, std::span<const DescentPath> runs);

}  // namespace isograd::cli
