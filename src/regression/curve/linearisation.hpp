#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "regression/cholesky.hpp"
#include "regression/curve/differences.hpp"

namespace isograd::regression::curve {

// What one pass learns about a point: the loss, JᵀJ and Jᵀr, and all that follows from them.
// Lengths are root mean squares over the rows, in the problem's units.
class Linearisation {
 public:
  Linearisation(const Problem& problem, Point point, std::span<const Spacing> spacings,
                std::uint64_t order);

  const Point& point() const { return point_; }
  double loss() const { return products_(size(), size()).high; }
  // Whether the loss and all the slopes are. If not, nothing below means anything.
  bool finite() const { return finite_; }

  // ‖∂f/∂b‖
  double slope(std::size_t parameter) const { return length(parameter) / units_[parameter]; }
  bool responds_to(std::size_t parameter) const;
  // Of the MSE in the data's units, without the parameters that bounds hold.
  double gradient_norm() const;

  // The parameters that a bound holds back, that have no effect here, and that have none but what
  // others have too, with those others.
  const Indices& held() const { return held_; }
  const Indices& flat() const { return flat_; }
  const Indices& entangled() const { return entangled_; }
  // The number of the rest, and of the entangled ones that do count.
  std::size_t rank() const { return basis_.size(); }
  std::size_t dependences() const { return size() - held_.size() - flat_.size() - rank(); }

  // ‖J·p‖ for the Gauss–Newton step p, whose square is what the step promises off the loss.
  double reach() const { return reach_; }
  // reach/‖r‖
  double offset() const;
  // The offset that the errors of the slopes could account for.
  double offset_error() const { return offset_error_; }
  // The rounding error of the residuals, and the least change of the loss that is not due to it.
  double noise() const { return noise_; }
  double resolution() const;
  // The part of the noise that is due to double precision. The rest is inferred from differences,
  // and a kink inflates it.
  double get_rounding_error() const { return rounding_error_; }
  // A damping much below this changes no step.
  double least_damping(std::span<const double> scales) const;

  // These return points within the bounds. This one takes a share of the Gauss–Newton step.
  Point newton(double share) const;
  // Minimises ‖r − J·p‖² + damping·‖scales·p‖².
  Point damped(double damping, std::span<const double> scales) const;

  // The change of the parameters that moves the predictions by a unit length, along one of rank()
  // orthogonal directions.
  std::vector<double> compute_direction(std::size_t direction) const;
  // Of the loss.
  double compute_directional_derivative(std::span<const double> direction) const;

  // By how much the loss would fall on the way there if the model were linear.
  double promise(const Point& to) const;

  // Fills the standard errors and the covariance, from the variance of a mean residual.
  void estimate_errors(double variance, CurveResult& result) const;

 private:
  using Vector = std::vector<DoubleDouble>;

  std::size_t size() const { return point_.size(); }
  double length(std::size_t parameter) const;
  DoubleDouble pull(std::size_t parameter) const { return products_(size(), parameter); }
  Vector entries(std::size_t parameter, const Indices& against) const;
  void classify(std::span<const double> errors);
  void admit(std::size_t parameter, std::span<const double> errors);
  void measure_noise(std::span<const Spacing> spacings);
  Point bounded_step(Indices moving, std::span<const double> ridge, double share) const;

  const Problem* problem_;
  Point point_;
  // Each column of J is per this much of its parameter.
  std::vector<double> units_;
  Covariance products_;
  bool finite_ = true;
  Indices held_;
  Indices flat_;
  Indices entangled_;
  // The independent columns, and the factors of their products.
  Indices basis_;
  Cholesky<DoubleDouble> factors_;
  double reach_ = 0;
  double offset_error_ = 0;
  double noise_ = 0;
  double rounding_error_ = 0;
};

}  // namespace isograd::regression::curve
