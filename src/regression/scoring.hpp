#pragma once

#include <cstddef>

#include <isograd/model.hpp>

#include "regression/statistics.hpp"

namespace isograd::regression {

// A power of two that keeps the squares of values of this size within range; usually 1.
double squaring_unit(double size);

// The mean square, in double, of `unit` times the model's residuals against one target of the rows.
double model_mse(const Engine& engine, const data::Source& rows, const Model& model,
                 std::size_t target, double unit = 1);

// For a target with this standard deviation.
Score model_score(const Engine& engine, const data::Source& rows, const Model& model,
                  std::size_t target, double deviation);

// The statistics of the targets alone.
ColumnStatistics describe_targets(const Input& input);

}  // namespace isograd::regression
