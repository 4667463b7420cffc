#pragma once

#include "regression/curve/point_generator.hpp"
#include "regression/curve/problem.hpp"

// Variable projection (Golub and Pereyra): given the other parameters, those that enter the model
// linearly are the solution of a linear least-squares problem.
namespace isograd::regression::curve {

// Free parameters in which the predictions are jointly affine, as far as random probes show.
Indices find_linear_parameters(const RowSample& sample, PointGenerator& generator);

// The point with its `linear` parameters at their least-squares values, within the bounds.
Point solve_linear_parameters(const Problem& problem, Point point, const Indices& linear);

}  // namespace isograd::regression::curve
