#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <isograd/dataset.hpp>
#include <isograd/engine.hpp>
#include <isograd/gradient.hpp>
#include <isograd/parameters.hpp>

namespace isograd {

/// The highest polynomial degree.
inline constexpr std::size_t max_degree = 64;

/// y = intercept + Σ coefficient·term, where the terms are powers 1 to `degree` of each feature.
struct Model {
  /// In the data's units: x1, x1², …, then x2, x2², …
  std::vector<double> coefficients = {};
  std::optional<double> intercept = {};
  std::size_t degree = 1;
  /// Predictions use this when it is there, since summing large powers can lose every digit.
  std::optional<Expansion> expansion = {};
  /// Set by a polynomial fit: the ascending indices of the features whose values were all 0 or 1.
  /// Their powers above 1 are not terms of the fit, and have coefficients of 0. Not saved to files.
  std::vector<std::size_t> indicator_features = {};
};

/// Fills `predictions` with one value for each row. Throws ArgumentError if the parts of the model
/// do not agree with each other or with the data.
void predict(const Engine& engine, const Data& data, const Model& model,
             std::span<double> predictions);

struct Score {
  double mse = 0;
  /// Absent when the target is constant.
  std::optional<double> r_squared = {};
};

/// How well the model fits data with one target, computed in double.
Score score(const Engine& engine, const Data& data, const Model& model);

}  // namespace isograd
