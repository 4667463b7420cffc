#pragma once

#include <optional>
#include <vector>

namespace isograd {

/// A linear model's parameters, or a gradient with respect to them.
struct Parameters {
  /// One for each feature.
  std::vector<double> weights = {};
  /// Absent for a model through the origin.
  std::optional<double> intercept = {};
};

/// A polynomial in the form that it was fitted in. With z = (x − centre)·scale, a feature's terms
/// are P₁(z) to P_degree(z) or, without an intercept, x·origin_scale times P₀(z) to P_degree−1(z).
struct Expansion {
  /// Whether P is a Chebyshev polynomial rather than a power.
  bool chebyshev = false;
  /// One for each feature; origin_scale is empty when there is an intercept.
  std::vector<double> centre = {};
  std::vector<double> scale = {};
  std::vector<double> origin_scale = {};
  /// The weights of the terms.
  Parameters parameters = {};
};

}  // namespace isograd
