#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "regression/coordinates.hpp"
#include "regression/moments.hpp"

namespace isograd::regression {

// A term that adds nothing to others.
struct Dependence {
  std::size_t term;
  // The terms that it is a mix of; none for a constant.
  std::vector<std::size_t> on;
  // It is a power of a feature with too few distinct values, such as an indicator.
  bool surplus_power = false;
  // A bound on the root mean square of the term minus its linear combination of the others.
  double residual_bound = 0;
};

// Of a term's stored values.
struct Rounding {
  double mean_square;
  // The term varies by nothing else.
  bool is_all;
  // What rounding its feature to decimal digits adds. It does not apply between the powers of one
  // feature, which are exact functions of the same rounded value.
  double decimal_mean_square = 0;
};

// (C + diag(ridge))·θ = b for the terms' covariance C, factored in the precision of its moments.
class NormalEquations {
 public:
  // `rounding` has an entry for each term, as has `ridge` unless it is empty. Each feature has
  // `degree` terms. Null when double is not enough for this covariance.
  static std::unique_ptr<NormalEquations> factor(const Covariance& covariance,
                                                 const std::vector<double>& ridge,
                                                 const std::vector<Rounding>& rounding,
                                                 std::size_t degree);

  virtual ~NormalEquations() = default;

  // Of the many solutions that dependent terms allow, the shortest in standardised units that
  // leaves surplus powers at zero.
  virtual ExactPoint solve(const ExactPoint& b) const = 0;

  // Column `index` of a matrix S with S·Sᵀ = C⁻¹ over the independent terms, and 0 for the others.
  virtual ExactPoint inverse_root_column(std::size_t index) const = 0;

  virtual const std::vector<Dependence>& dependences() const = 0;

  // The term of dependences()[index] minus its linear combination of the independent terms, as a
  // weight for each term. Empty for a constant or a surplus power, whose weight is fixed at 0.
  virtual ExactPoint compute_null_vector(std::size_t index) const = 0;

  // Whether a term that varies is dependent, or nearly so.
  virtual bool has_small_pivot() const = 0;

  // Whether the terms were factored in another order than their own.
  virtual bool is_pivoted() const = 0;
};

}  // namespace isograd::regression
