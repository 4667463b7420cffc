#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <isograd/fit.hpp>

#include "regression/objectives.hpp"

// Safe rates and run lengths for a standardised descent that was given none.
namespace isograd::regression {

// Bounds on the curvature of the loss: of all the rows together, and of the sharpest single row.
struct Curvature {
  double whole = 0;
  double row = 0;
  // What the most unusual leaf adds to `whole`, when batches are runs of consecutive rows.
  double leaf_excess = 0;

  // Of a random batch: λ·(B − 1)/B + row/B (Gower and others, 2019). A run of rows may have more.
  double of_batch(std::size_t batch_size) const;
};

// Without a row's curvature, which full-batch descent does not need.
Curvature measure_curvature(MomentsObjective& objective);

Curvature measure_curvature(StreamObjective& objective, const Input& input, const Space& space,
                            Loss loss, const FitSettings& settings);

// The first rate for this curvature; none where a line search does better.
std::optional<double> safe_rate(const FitSettings& settings, double curvature, bool has_l1);

std::uint64_t stochastic_epochs(std::size_t rows, std::size_t batch_size, double curvature);

}  // namespace isograd::regression
