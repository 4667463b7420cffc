#include "regression/terms.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace isograd::regression {

Terms::Terms(const Input& rows, std::size_t degree, bool intercept, TermKind kind,
             bool keep_indicator_powers)
    : rows_(rows),
      degree_(degree),
      intercept_(intercept),
      polynomial_(choose_basis(rows, degree, intercept, kind)) {
  if (polynomial_ && keep_indicator_powers) {
    polynomial_->indicator_features.clear();
  }
  if (polynomial_) {
    source_.emplace(rows.source, degree, &polynomial_->expansion, polynomial_->indicator_features);
  }
}

Coordinates Terms::coordinates(data::Frame frame) const {
  return {rows_.source.shape(), degree_, intercept_, polynomial_, std::move(frame)};
}

ColumnStatistics Terms::above_rounding(ColumnStatistics statistics) const {
  // Even Chebyshev terms of a feature with two values differ only by the rounding of its centre.
  const double least = polynomial_ && polynomial_->expansion.chebyshev ? 0x1p-16 : 0;
  for (std::size_t term = 0; intercept_ && term < input().source.shape().features; ++term) {
    double& deviation = statistics.deviation[term];
    const double size = std::abs(statistics.mean[term]);
    if (deviation != 0) {
      deviation = deviation <= last_digits * size ? size : std::max(deviation, least);
    }
  }
  return statistics;
}

Coordinates Terms::standard_coordinates(const ColumnStatistics& statistics, double l2) const {
  const data::Source& source = input().source;
  const std::vector<double> ridge = plain_coordinates().l2_by_term(l2);
  data::Frame frame;
  for (std::size_t column = 0; column < statistics.mean.size(); ++column) {
    const double centre = intercept_ ? statistics.mean[column] : 0;
    const double penalty = column < ridge.size() ? std::sqrt(ridge[column]) : 0;
    frame.centre.push_back(source.is_float() ? static_cast<float>(centre) : centre);
    frame.scale.push_back(
        scale_for(norm_of(statistics.spread(column, intercept_), penalty), source));
  }
  if (source.shape().weighted) {
    frame.centre.push_back(0);
    frame.scale.push_back(scale_for(statistics.mean_weight, source));
  }
  return coordinates(std::move(frame));
}

}  // namespace isograd::regression
