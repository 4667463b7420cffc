#include "regression/running_moments.hpp"

#include <optional>
#include <utility>
#include <vector>

#include "data/views.hpp"
#include "regression/direct.hpp"

namespace isograd::regression {
namespace {

Coordinates coordinates_for(const Input& input, const Summary& summary, std::size_t degree,
                            bool intercept, TermKind kind) {
  std::optional<PolynomialBasis> polynomial;
  if (degree > 1) {
    polynomial = choose_basis(input, summary, degree, intercept, kind);
  }
  // Other chunks may be of another type, so the frame is one for double.
  const data::TermSource doubles(input.source, 1, nullptr);
  return exact_coordinates(input.source.shape(), degree, intercept, std::move(polynomial),
                           frame_from(summary, doubles, intercept));
}

Moments finite_moments(const Input& input, const Coordinates& coordinates) {
  Moments moments = exact_moments(input, coordinates);
  if (!moments.finite()) {
    input.refuse_values();
  }
  return moments;
}

}  // namespace

RunningMoments::RunningMoments(const Input& first, const Summary& summary, std::size_t degree,
                               bool intercept, TermKind kind)
    : kind_(kind),
      seen_(summary),
      covered_(seen_),
      coordinates_(coordinates_for(first, seen_, degree, intercept, kind)),
      moments_(finite_moments(first, coordinates_)) {}

void RunningMoments::add(const Input& more, const Summary& summary) {
  Summary seen = summary;
  seen += seen_;
  if (suit(seen)) {
    moments_ += finite_moments(more, coordinates_);
  } else {
    Summary covered = seen;
    Coordinates next =
        coordinates_for(more, seen, coordinates_.degree(), coordinates_.intercept(), kind_);
    Moments moments = finite_moments(more, next);
    moments += moved_to(next);
    moments_ = std::move(moments);
    coordinates_ = std::move(next);
    covered_ = std::move(covered);
  }
  seen_ = std::move(seen);
}

Coordinates RunningMoments::make_coordinates() const {
  Coordinates coordinates = coordinates_;
  if (coordinates.degree() > 1) {
    coordinates.set_indicator_features(
        find_indicator_features(seen_, coordinates.terms() / coordinates.degree()));
  }
  return coordinates;
}

// Within 1/degree² of a range's width from it, every Chebyshev term is still of order 1. That
// margin keeps the moves, each with its rounding, to a number that grows as the range's logarithm.
bool RunningMoments::suit(const Summary& summary) const {
  const auto degree = static_cast<double>(coordinates_.degree());
  for (std::size_t column = 0; column <= summary.weight_column(); ++column) {
    const double low = covered_.low(column);
    const double high = covered_.high(column);
    const double margin = (high - low) / (degree * degree);
    if (summary.low(column) < low - margin || summary.high(column) > high + margin) {
      return false;
    }
  }
  return true;
}

Moments RunningMoments::moved_to(const Coordinates& next) const {
  const std::size_t features = next.terms() / next.degree();
  std::vector<Moments::Recast> columns;
  for (std::size_t column = 0; column < features + next.targets(); ++column) {
    const FeatureBasis old = coordinates_.basis(column);
    const bool at_centre = seen_.low(column) == old.centre && seen_.high(column) == old.centre;
    const std::size_t first = columns.size();
    for (Mix& mix :
         change_basis(next.basis(column), old, column < features ? next.degree() : 1, at_centre)) {
      columns.push_back({first, std::move(mix)});
    }
  }
  const std::size_t weight = columns.size();
  const bool weighted = weight < next.frame().scale.size();
  return moments_.recast(columns, weighted ? next.scale(weight) / coordinates_.scale(weight) : 1);
}

}  // namespace isograd::regression
