#pragma once

#include <cstddef>

#include <isograd/gradient.hpp>

#include "data/pass.hpp"

// The gradient kernels as passes. A point is the weights and then the intercept, and its sums are
// laid out as in kernels/table.hpp.
namespace isograd::regression {

inline std::size_t sums_width(const data::Source& source) {
  return source.shape().features + kernels::sums_after_features;
}

// The sums of one point against one target.
void target_sums(const data::Pass& pass, const double* point, std::size_t target, double* sums);

// The sums of `count` points, against the first target or, with own_targets, one each.
void gradient_sums(const data::Pass& pass, const double* points, std::size_t count,
                   bool own_targets, double* sums);

// As target_sums, with each Σ w·r·z found by finite differences.
void numerical_sums(const data::Pass& pass, const double* point, std::size_t target,
                    const Perturbation& perturbation, double* sums);

// Turns sums over rows of a total weight into means.
struct Mean {
  // loss = Σ w·r² / divisor, and gradient = factor·Σ w·r·z.
  double divisor;
  double factor;

  Mean(Loss loss, double total_weight)
      : divisor(loss == Loss::mse ? total_weight : 2 * total_weight), factor(2 / divisor) {}

  // Adding zero turns −0 into +0, which frees the kernels to skip or add terms that are zero.
  double gradient(double sum) const { return factor * sum + 0.0; }
  double loss(double squares) const { return squares / divisor + 0.0; }
};

}  // namespace isograd::regression
