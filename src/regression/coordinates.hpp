#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <isograd/fit.hpp>
#include <isograd/model.hpp>

#include "data/pass.hpp"
#include "regression/basis.hpp"

namespace isograd::regression {

// A point is a weight for each term and then the intercept, which is 0 in a model without one.
using ExactPoint = std::vector<DoubleDouble>;

// The space that a solver works in (terms, read through a frame) and the way back to the user's
// coefficients. That way is all cancellation, so it is taken in double-double.
class Coordinates {
 public:
  // `shape` is the data's, and `frame` is over the terms, the targets and the weight.
  Coordinates(const Shape& shape, std::size_t degree, bool intercept,
              std::optional<PolynomialBasis> polynomial, data::Frame frame);

  std::size_t terms() const { return features_ * degree_; }
  std::size_t targets() const { return targets_; }
  std::size_t degree() const { return degree_; }
  bool intercept() const { return intercept_; }
  const data::Frame& frame() const { return frame_; }
  const Expansion* expansion() const { return expansion_ ? &*expansion_ : nullptr; }

  bool is_omitted(std::size_t term) const {
    return is_omitted_term(indicator_features_, degree_, term);
  }
  void set_indicator_features(std::vector<std::size_t> features) {
    indicator_features_ = std::move(features);
  }

  double centre(std::size_t column) const { return frame_.empty() ? 0 : frame_.centre[column]; }
  double scale(std::size_t column) const { return frame_.empty() ? 1 : frame_.scale[column]; }
  double target_scale(std::size_t target) const { return scale(terms() + target); }

  // How a column's terms are made from its values, counting the features and then the targets. With
  // an expansion, it leaves out the terms' frame.
  FeatureBasis basis(std::size_t column) const;

  // A mean square of residuals, from these coordinates to the data's units.
  double in_data_units(double loss, std::size_t target) const {
    return loss / target_scale(target) / target_scale(target);
  }

  // What l2·Σw² and l1·Σ|w| over the user's coefficients come to on each term; empty for zero.
  std::vector<double> l2_by_term(double l2) const;
  std::vector<double> l1_by_term(double l1, std::size_t target) const;

  Model to_model(const ExactPoint& point, std::size_t target) const;

  // The same for an answer. Throws DataError if double cannot hold a coefficient.
  Model to_checked_model(const ExactPoint& point, std::size_t target) const;

  // With an MSE and the target's deviation in these coordinates.
  TargetFit to_fit(const ExactPoint& point, std::size_t target, double mse,
                   double deviation) const {
    return {to_checked_model(point, target), in_data_units(mse, target),
            explained_share(mse, deviation)};
  }

  // The change in the coefficients, and then the intercept, that a change in the point makes.
  std::vector<double> to_change(const ExactPoint& change, std::size_t target) const;

  // Throws ArgumentError for a model of another shape.
  std::vector<double> from_model(const Model& model, std::size_t target) const;

 private:
  ExactPoint without_frame(ExactPoint point, std::size_t target, double target_centre) const;
  ExactPoint as_powers(const ExactPoint& point) const;
  double coefficient_per_weight(std::size_t term) const;
  void fold_omitted_terms(ExactPoint& point) const;

  // The coefficient of x^power in a term.
  const DoubleDouble& power_of(std::size_t term, std::size_t power) const {
    return powers_[term * (degree_ + 1) + power];
  }

  std::size_t features_;
  std::size_t targets_;
  std::size_t degree_;
  bool intercept_;
  std::optional<Expansion> expansion_;
  std::vector<std::size_t> indicator_features_;
  data::Frame frame_;
  std::vector<DoubleDouble> powers_;
};

// The size of each feature and target in the data's units: its root mean square or, for the feature
// of a polynomial, its largest magnitude to within a factor of 2. `statistics` are of the terms.
std::vector<double> compute_column_magnitudes(const Coordinates& coordinates,
                                              const ColumnStatistics& statistics);

ExactPoint exactly(std::span<const double> point);
std::vector<double> rounded(const ExactPoint& point);

}  // namespace isograd::regression
