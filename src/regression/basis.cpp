#include "regression/basis.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include <isograd/error.hpp>

#include "data/inspect.hpp"

namespace isograd::regression {
namespace {

// The product of z and a mix of P₀(z), P₁(z), …, whose last factor is zero.
Mix times_argument(const Mix& mix, bool chebyshev) {
  Mix product(mix.size());
  for (std::size_t order = 0; order + 1 < mix.size(); ++order) {
    // z·T_k = (T_k+1 + T_k−1)/2
    const bool splits = chebyshev && order > 0;
    const DoubleDouble part = mix[order] * DoubleDouble{splits ? 0.5 : 1, 0};
    product[order + 1] = part;
    if (splits) {
      product[order - 1] = product[order - 1] + part;
    }
  }
  return product;
}

}  // namespace

std::vector<std::size_t> find_indicator_features(const Summary& summary,
                                                 std::size_t feature_count) {
  std::vector<std::size_t> features;
  for (std::size_t feature = 0; feature < feature_count; ++feature) {
    if (summary.is_indicator(feature)) {
      features.push_back(feature);
    }
  }
  return features;
}

PolynomialBasis choose_basis(const Input& input, const Summary& summary, std::size_t degree,
                             bool intercept, TermKind kind) {
  Expansion expansion{.chebyshev = kind == TermKind::chebyshev};
  for (std::size_t feature = 0; feature < input.source.shape().features; ++feature) {
    const double low = summary.low(feature);
    const double high = summary.high(feature);
    const double size = std::max(std::abs(low), std::abs(high));
    if (size != 0 && std::abs(std::ilogb(size)) * degree > 900) {
      throw DataError("feature " + data::feature_name(input.feature_names, feature) +
                      " to the power " + std::to_string(degree) +
                      " is out of the range of double; change its unit or lower the degree");
    }
    const bool is_unscaled = kind == TermKind::raw_powers || kind == TermKind::unscaled_powers;
    const double unit = is_unscaled || size == 0 ? 1 : std::ldexp(0.5, -std::ilogb(size));
    const bool spans = expansion.chebyshev && low < high;
    expansion.centre.push_back(expansion.chebyshev ? low / 2 + high / 2 : 0);
    expansion.scale.push_back(spans ? 2 / (high - low) : unit);
    if (!intercept) {
      expansion.origin_scale.push_back(unit);
    }
  }
  const std::size_t candidate_count = kind == TermKind::raw_powers ? 0 : expansion.centre.size();
  return {std::move(expansion), find_indicator_features(summary, candidate_count)};
}

std::optional<PolynomialBasis> choose_basis(const Input& input, std::size_t degree, bool intercept,
                                            TermKind kind) {
  if (degree == 1) {
    return std::nullopt;
  }
  return choose_basis(input, checked_summary(input), degree, intercept, kind);
}

Expansion expansion_of(const Model& model, std::size_t features) {
  if (model.degree < 1 || model.degree > max_degree) {
    throw ArgumentError("a model's degree must be from 1 to 64");
  }
  if (model.degree == 1 || !model.expansion) {
    return {.centre = std::vector<double>(features, 0),
            .scale = std::vector<double>(features, 1),
            .origin_scale = std::vector<double>(model.intercept ? 0 : features, 1),
            .parameters = {model.coefficients, model.intercept}};
  }
  const Expansion& own = *model.expansion;
  if (own.centre.size() != features || own.scale.size() != features ||
      (!own.origin_scale.empty() && own.origin_scale.size() != features)) {
    throw ArgumentError("the model's expansion is not for " + std::to_string(features) +
                        " features");
  }
  return own;
}

FeatureBasis FeatureBasis::of(const Expansion& expansion, std::size_t feature) {
  FeatureBasis basis{expansion.chebyshev, expansion.centre[feature], expansion.scale[feature]};
  if (!expansion.origin_scale.empty()) {
    basis.origin_scale = expansion.origin_scale[feature];
  }
  return basis;
}

// The recurrence that the kernels run on numbers, run here on mixes.
std::vector<Mix> change_basis(const FeatureBasis& wanted, const FeatureBasis& given,
                              std::size_t degree, bool at_centre) {
  // The wanted argument is slope·z + shift for the given one z.
  const DoubleDouble scale{wanted.scale, 0};
  const DoubleDouble slope = at_centre ? DoubleDouble{0, 0} : scale / DoubleDouble{given.scale, 0};
  const DoubleDouble shift = scale * kernels::exact_sum(given.centre, -wanted.centre);

  const std::size_t count = wanted.origin_scale ? degree : degree + 1;
  std::vector<Mix> terms(count, Mix(count));
  terms[0][0] = DoubleDouble{wanted.origin_scale.value_or(1), 0} /
                DoubleDouble{given.origin_scale.value_or(1), 0};
  for (std::size_t order = 1; order < count; ++order) {
    const Mix raised = times_argument(terms[order - 1], given.chebyshev);
    for (std::size_t at = 0; at <= order; ++at) {
      const DoubleDouble next = shift * terms[order - 1][at] + slope * raised[at];
      terms[order][at] = wanted.chebyshev && order > 1 ? next + next - terms[order - 2][at] : next;
    }
  }
  if (!wanted.origin_scale) {
    terms.erase(terms.begin());
    return terms;
  }
  for (Mix& term : terms) {
    term.insert(term.begin(), {0, 0});
  }
  return terms;
}

std::vector<DoubleDouble> convert_weights(const Expansion& from, const Expansion& to,
                                          std::size_t degree) {
  std::vector<DoubleDouble> point(from.parameters.weights.size());
  point.push_back({from.parameters.intercept.value_or(0), 0});
  for (std::size_t feature = 0; feature < from.centre.size(); ++feature) {
    const std::size_t first = feature * degree;
    std::size_t term = first;
    for (const Mix& mix :
         change_basis(FeatureBasis::of(from, feature), FeatureBasis::of(to, feature), degree)) {
      const DoubleDouble weight{from.parameters.weights[term++], 0};
      for (std::size_t order = 0; order <= degree; ++order) {
        DoubleDouble& sum = order == 0 ? point.back() : point[first + order - 1];
        sum = sum + weight * mix[order];
      }
    }
  }
  return point;
}

}  // namespace isograd::regression
