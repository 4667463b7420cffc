#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <isograd/curve_fit.hpp>

#include "regression/curve/slope_source.hpp"
#include "regression/moments.hpp"
#include "regression/statistics.hpp"

namespace isograd::regression::curve {

using Point = std::vector<double>;
using Indices = std::vector<std::size_t>;

// A curve, its bounds and the rows to fit it to. Every loss here is an MSE in `units`.
class Problem {
 public:
  // Reads the rows once. Throws DataError for values that cannot be fitted.
  Problem(const Input& input, const Curve& curve, std::size_t size, const CurveOptions& options);

  const Input& input() const { return input_; }
  const Curve& curve() const { return curve_; }
  // Whether to compare the curve's own Jacobian with differences. At random points a disagreement
  // is as likely to be the fault of the differences.
  bool validates_jacobian() const { return validates_jacobian_; }
  void skip_jacobian_validation() { validates_jacobian_ = false; }
  Units units() const { return units_; }
  std::size_t size() const { return lower_.size(); }
  std::size_t rows() const { return selection_.rows.count; }

  const Point& lower() const { return lower_; }
  const Point& upper() const { return upper_; }
  bool is_fixed(std::size_t parameter) const { return lower_[parameter] == upper_[parameter]; }
  double clamp(std::size_t parameter, double value) const;
  // point + distance·direction, clamped to the bounds.
  Point move(Point point, std::span<const double> direction, double distance) const;

  const std::string& name(std::size_t parameter) const { return names_[parameter]; }
  // Such as "a, b and c".
  std::string names(std::span<const std::size_t> parameters) const;

  // The target's root mean square and the mean weight, in `units`.
  double target_size() const { return target_size_; }
  double mean_weight() const { return mean_weight_; }
  // The loss of the best constant.
  double get_target_variance() const { return target_deviation_ * target_deviation_; }
  // Whether the residuals are within the rounding of the targets.
  bool is_perfect_fit(double loss) const { return std::sqrt(loss) <= 1e-14 * target_size_; }
  double in_data_units(double loss) const { return loss / units_.target / units_.target; }
  Score score(double loss) const;

  // The same problem on the first leaves of `order`, which must outlive it.
  Problem sample(const data::RowOrder& order, std::size_t leaves) const;

  SlopeSource slopes(std::span<const double> point, std::span<const Stencil> stencils) const {
    return {input_.source, curve_, units_, point, stencils};
  }

  // The mean products of the stencils' columns and then the residual, in double-double, since
  // JᵀJ has the square of J's condition number.
  Covariance products(std::span<const double> point, std::span<const Stencil> stencils) const;

  // NaN if a prediction is not finite.
  double loss(std::span<const double> point) const { return products(point, {})(0, 0).high; }

  // For a start whose loss is not finite. Throws DataError, naming the row.
  [[noreturn]] void refuse_start(std::span<const double> point) const;

 private:
  Input input_;
  const Curve& curve_;
  bool validates_jacobian_;
  data::Selection selection_;
  Point lower_;
  Point upper_;
  std::vector<std::string> names_;
  Units units_;
  double target_size_;
  double target_deviation_;
  double mean_weight_;
};

}  // namespace isograd::regression::curve
