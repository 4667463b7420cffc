#include "regression/curve/problem.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <isograd/error.hpp>

#include "data/inspect.hpp"
#include "derivative/step.hpp"
#include "kernels/contract.hpp"

namespace isograd::regression::curve {

using differences::infinity;

Problem::Problem(const Input& input, const Curve& curve, std::size_t size,
                 const CurveOptions& options)
    : input_(input),
      curve_(curve),
      validates_jacobian_(static_cast<bool>(curve.jacobian)),
      selection_(data::Selection::all(input.source)),
      lower_(options.lower),
      upper_(options.upper),
      names_(options.parameter_names) {
  lower_.resize(size, -infinity);
  upper_.resize(size, infinity);
  while (names_.size() < size) {
    names_.push_back('b' + std::to_string(names_.size() + 1));
  }
  const ColumnStatistics statistics = describe(input);
  const std::size_t target = input.source.shape().features;
  const double spread = statistics.spread(target, false);
  units_ = {scale_for(spread, input.source), scale_for(statistics.mean_weight, input.source)};
  target_size_ = spread * units_.target;
  target_deviation_ = statistics.deviation[target] * units_.target;
  mean_weight_ = statistics.mean_weight * units_.weight;
}

double Problem::clamp(std::size_t parameter, double value) const {
  return std::clamp(value, lower_[parameter], upper_[parameter]);
}

Point Problem::move(Point point, std::span<const double> direction, double distance) const {
  for (std::size_t index = 0; index < size(); ++index) {
    point[index] = clamp(index, point[index] + distance * direction[index]);
  }
  return point;
}

std::string Problem::names(std::span<const std::size_t> parameters) const {
  std::string list;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    list += index == 0 ? "" : index + 1 == parameters.size() ? " and " : ", ";
    list += names_[parameters[index]];
  }
  return list;
}

Score Problem::score(double loss) const {
  return {in_data_units(loss), explained_share(loss, target_deviation_)};
}

Problem Problem::sample(const data::RowOrder& order, std::size_t leaves) const {
  Problem part = *this;
  part.selection_ = {{0, leaves * contract::leaf_rows}, &order};
  return part;
}

Covariance Problem::products(std::span<const double> point,
                             std::span<const Stencil> stencils) const {
  return {Moments::exact({input_.engine, slopes(point, stencils), data::as_given, selection_},
                         {1, false, nullptr}),
          false};
}

void Problem::refuse_start(std::span<const double> point) const {
  // The first row with a residual that is not finite or is too large to square, and that residual.
  using Fault = std::array<double, 2>;
  constexpr double too_large = 1e140;
  const auto search = [](const kernels::Rows& leaf, std::size_t position, double* first, void*) {
    const double* residuals = static_cast<const double*>(leaf.y.data) + leaf.first;
    const double* found = std::find_if_not(residuals, residuals + leaf.count, [](double value) {
      return std::abs(value) < too_large;
    });
    const auto row = static_cast<std::size_t>(found - residuals);
    std::ranges::copy(
        row < leaf.count ? Fault{static_cast<double>(position + row), *found} : Fault{infinity, 0},
        first);
  };
  Fault fault{};
  data::reduce_leaves({input_.engine, slopes(point, {}), data::as_given, selection_},
                      {{fault.size(), data::keep_first},
                       4,
                       [](const kernels::Rows&) { return std::size_t{0}; },
                       search},
                      fault.data());
  if (fault[0] == infinity) {
    input_.refuse_values();
  }
  const std::size_t row = input_.source.original_row(static_cast<std::size_t>(fault[0]));
  const char* what = std::isinf(fault[1]) ? "infinite" : "too large to square";
  throw DataError("row " + std::to_string(row + 1) + " (counting from 1): the model is " +
                  (std::isnan(fault[1]) ? "NaN" : what) +
                  " at the start; check that row, or start elsewhere");
}

}  // namespace isograd::regression::curve
