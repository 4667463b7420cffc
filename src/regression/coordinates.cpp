#include "regression/coordinates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <isograd/error.hpp>

#include "optimize/vectors.hpp"

namespace isograd::regression {
namespace {

// A penalty this large already pins its term to zero, and a larger one would overflow.
constexpr double largest_penalty = 1e200;

// Adds up terms, and calls what is left of them zero when it is no more than their own rounding.
class CancellingSum {
 public:
  void add(DoubleDouble term) {
    sum_ = sum_ + term;
    size_ += std::abs(term.high);
  }

  DoubleDouble value() const {
    return std::isfinite(size_) && std::abs(sum_.high) <= 0x1p-98 * size_ ? DoubleDouble{0, 0}
                                                                          : sum_;
  }

 private:
  DoubleDouble sum_{0, 0};
  double size_ = 0;
};

Parameters split(const ExactPoint& point, bool intercept) {
  Parameters parameters{rounded(point)};
  if (intercept) {
    parameters.intercept = parameters.weights.back();
  }
  parameters.weights.pop_back();
  return parameters;
}

}  // namespace

std::vector<double> compute_column_magnitudes(const Coordinates& coordinates,
                                              const ColumnStatistics& statistics) {
  const Expansion* expansion = coordinates.expansion();
  std::vector<double> magnitudes;
  for (std::size_t feature = 0; expansion != nullptr && feature < expansion->centre.size();
       ++feature) {
    magnitudes.push_back(std::abs(expansion->centre[feature]) + 1 / expansion->scale[feature]);
  }
  for (std::size_t column = expansion != nullptr ? coordinates.terms() : 0;
       column < statistics.mean.size(); ++column) {
    magnitudes.push_back(statistics.spread(column, false));
  }
  return magnitudes;
}

ExactPoint exactly(std::span<const double> point) {
  ExactPoint result(point.size());
  std::transform(point.begin(), point.end(), result.begin(),
                 [](double value) { return DoubleDouble{value, 0}; });
  return result;
}

std::vector<double> rounded(const ExactPoint& point) {
  std::vector<double> result(point.size());
  std::transform(point.begin(), point.end(), result.begin(),
                 [](DoubleDouble value) { return value.high + 0.0; });
  return result;
}

Coordinates::Coordinates(const Shape& shape, std::size_t degree, bool intercept,
                         std::optional<PolynomialBasis> polynomial, data::Frame frame)
    : features_(shape.features),
      targets_(shape.targets),
      degree_(degree),
      intercept_(intercept),
      frame_(std::move(frame)) {
  if (polynomial) {
    expansion_ = std::move(polynomial->expansion);
    indicator_features_ = std::move(polynomial->indicator_features);
  }
  for (std::size_t feature = 0; expansion_ && feature < features_; ++feature) {
    for (const Mix& term : change_basis(basis(feature), {}, degree)) {
      powers_.insert(powers_.end(), term.begin(), term.end());
    }
  }
}

FeatureBasis Coordinates::basis(std::size_t column) const {
  if (column >= features_) {
    return {.centre = centre(terms() + column - features_),
            .scale = target_scale(column - features_)};
  }
  return expansion_ ? FeatureBasis::of(*expansion_, column)
                    : FeatureBasis{.centre = centre(column), .scale = scale(column)};
}

double Coordinates::coefficient_per_weight(std::size_t term) const {
  return scale(term) * (expansion_ ? power_of(term, term % degree_ + 1).high : 1);
}

std::vector<double> Coordinates::l2_by_term(double l2) const {
  std::vector<double> result(l2 == 0 ? 0 : terms());
  for (std::size_t term = 0; term < result.size(); ++term) {
    const double factor = coefficient_per_weight(term);
    result[term] = std::min(l2 * factor * factor, largest_penalty);
  }
  return result;
}

std::vector<double> Coordinates::l1_by_term(double l1, std::size_t target) const {
  std::vector<double> result(l1 == 0 ? 0 : terms());
  for (std::size_t term = 0; term < result.size(); ++term) {
    result[term] =
        std::min(l1 * coefficient_per_weight(term) * target_scale(target), largest_penalty);
  }
  return result;
}

ExactPoint Coordinates::without_frame(ExactPoint point, std::size_t target,
                                      double target_centre) const {
  if (frame_.empty()) {
    return point;
  }
  const DoubleDouble unit{1 / target_scale(target), 0};
  CancellingSum intercept;
  intercept.add({target_centre, 0});
  intercept.add(point.back() * unit);
  for (std::size_t term = 0; term < terms(); ++term) {
    point[term] = point[term] * DoubleDouble{scale(term), 0} * unit;
    intercept.add(point[term] * DoubleDouble{-centre(term), 0});
  }
  point.back() = intercept.value();
  return point;
}

ExactPoint Coordinates::as_powers(const ExactPoint& point) const {
  if (!expansion_) {
    return point;
  }
  std::vector<CancellingSum> sums(point.size());
  sums.back().add(point.back());
  for (std::size_t term = 0; term < terms(); ++term) {
    sums.back().add(point[term] * power_of(term, 0));
    for (std::size_t power = 1; power <= term % degree_ + 1; ++power) {
      sums[term / degree_ * degree_ + power - 1].add(point[term] * power_of(term, power));
    }
  }
  ExactPoint result(point.size());
  std::transform(sums.begin(), sums.end(), result.begin(),
                 [](const CancellingSum& sum) { return sum.value(); });
  return result;
}

Model Coordinates::to_model(const ExactPoint& point, std::size_t target) const {
  ExactPoint unframed = without_frame(point, target, centre(terms() + target));
  // The fit read these terms as 0, so a weight that a checkpoint gave them must not count.
  for (const std::size_t feature : indicator_features_) {
    std::fill_n(&unframed[feature * degree_ + 1], degree_ - 1, DoubleDouble{0, 0});
  }
  Parameters reported = split(as_powers(unframed), intercept_);
  Model model{std::move(reported.weights), reported.intercept, degree_, expansion_,
              indicator_features_};
  if (model.expansion) {
    model.expansion->parameters = split(unframed, intercept_);
  }
  return model;
}

Model Coordinates::to_checked_model(const ExactPoint& point, std::size_t target) const {
  Model model = to_model(point, target);
  bool in_range =
      optimize::all_finite(model.coefficients) && std::isfinite(model.intercept.value_or(0));
  for (std::size_t term = 0; term < terms(); ++term) {
    // With a unit this small, underflow leaves a weight fewer than 30 bits.
    const double unit = std::abs(coefficient_per_weight(term) / target_scale(target));
    in_range = in_range && (point[term].high == 0 || unit >= 0x1p-1044);
  }
  if (!in_range && optimize::all_finite(rounded(point))) {
    throw DataError("a coefficient is out of the range of double; change the columns' units");
  }
  return model;
}

std::vector<double> Coordinates::to_change(const ExactPoint& change, std::size_t target) const {
  return rounded(as_powers(without_frame(change, target, 0)));
}

// On the values 0 and 1, each term is a linear function of its feature's first term.
void Coordinates::fold_omitted_terms(ExactPoint& point) const {
  for (const std::size_t feature : indicator_features_) {
    const std::size_t first = feature * degree_;
    for (std::size_t term = first + 1; term < first + degree_; ++term) {
      const DoubleDouble slope =
          std::accumulate(&power_of(term, 1), &power_of(term, degree_) + 1, DoubleDouble{0, 0}) /
          power_of(first, 1);
      point[first] = point[first] + point[term] * slope;
      point.back() = point.back() + point[term] * (power_of(term, 0) - slope * power_of(first, 0));
      point[term] = {0, 0};
    }
  }
}

std::vector<double> Coordinates::from_model(const Model& model, std::size_t target) const {
  const bool same_size = model.degree == degree_ && model.coefficients.size() == terms();
  // Plain coefficients may have lost every digit of the curve, which its expansion keeps.
  const Expansion own = same_size ? expansion_of(model, features_) : Expansion{};
  if (!same_size || own.parameters.weights.size() != terms() ||
      model.intercept.has_value() != intercept_ ||
      (expansion_ && own.origin_scale.empty() != intercept_)) {
    throw ArgumentError(
        "the model to start from has other features, another degree, or another choice of "
        "intercept");
  }
  ExactPoint point =
      expansion_ ? convert_weights(own, *expansion_, degree_) : exactly(own.parameters.weights);
  if (!expansion_) {
    point.push_back({own.parameters.intercept.value_or(0), 0});
  }
  fold_omitted_terms(point);
  const DoubleDouble unit{target_scale(target), 0};
  for (std::size_t term = 0; term < terms(); ++term) {
    point.back() = point.back() + point[term] * DoubleDouble{centre(term), 0};
    point[term] = point[term] * unit * DoubleDouble{1 / scale(term), 0};
  }
  point.back() = (point.back() - DoubleDouble{centre(terms() + target), 0}) * unit;
  return rounded(point);
}

}  // namespace isograd::regression
