#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <isograd/fit.hpp>

#include "regression/coordinates.hpp"
#include "regression/moments.hpp"
#include "regression/normal_equations.hpp"
#include "regression/settings.hpp"
#include "regression/statistics.hpp"

// Least squares from moments. Well-conditioned data takes moments in double and one refining pass.
// Where squaring the condition number would lose digits, the moments and their factors are taken
// in double-double, which orthogonalises the columns more accurately than Householder QR in double.
namespace isograd::regression {

// The penalties as additions to the MSE, whichever loss they were added to.
struct Penalty {
  double l2 = 0;
  double l1 = 0;

  static Penalty of(const FitOptions& options) {
    return {options.l2 / loss_scale(options.loss), options.l1 / loss_scale(options.loss)};
  }

  bool any() const { return l2 != 0 || l1 != 0; }
};

struct DirectSolution {
  Coordinates coordinates;
  Covariance covariance;
  std::unique_ptr<NormalEquations> equations;
  // For each target, in the coordinates.
  std::vector<ExactPoint> points = {};
  std::vector<double> mse = {};
  // False if an L1 search gave up.
  bool settled = true;
  std::size_t passes = 1;
};

// Coordinates for exact moments. An expansion's terms are of order 1 already, so `frame` counts for
// its last columns alone: the targets and the weight.
Coordinates exact_coordinates(const Shape& shape, std::size_t degree, bool intercept,
                              std::optional<PolynomialBasis> polynomial, data::Frame frame);

Moments exact_moments(const Input& input, const Coordinates& coordinates);

// `stored_as_float` tells how coarsely the values were rounded.
DirectSolution solve_exact(Coordinates coordinates, const Moments& moments, const Penalty& penalty,
                           bool stored_as_float);

// Solves the same equations again, with terms dependent if they are so to within `feature_errors`:
// the root mean square rounding error of each feature, in the data's units.
DirectSolution solve_with_rounding(const DirectSolution& solution, const Penalty& penalty,
                                   bool stored_as_float, std::span<const double> feature_errors);

DirectSolution solve_direct(const Input& input, std::size_t degree, bool intercept,
                            const Penalty& penalty);

// The independent parameters, including the intercept.
std::size_t compute_rank(const DirectSolution& solution);

TargetFit target_fit(const DirectSolution& solution, std::size_t target);

// The means and deviations that the solution's moments hold.
ColumnStatistics statistics_of(const DirectSolution& solution);

// For an unpenalised solution from `rows` rows, if they exceed its rank. NaN for a parameter that
// is not estimable. Constant terms and surplus powers count as absent from the model.
std::optional<Parameters> standard_errors(const DirectSolution& solution, std::size_t target,
                                          std::size_t rows);

}  // namespace isograd::regression
