#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <isograd/model.hpp>

#include "kernels/double_double.hpp"
#include "regression/statistics.hpp"

// The polynomial terms that stand for a feature, and the way from one choice of them to another.
namespace isograd::regression {

using kernels::DoubleDouble;

enum class TermKind {
  // Every power of the features as they are, indicators included, for the textbook update.
  raw_powers,
  // Powers of the features as they are.
  unscaled_powers,
  // Powers of the scaled features, so that a penalty on a coefficient is one on a single term.
  scaled_powers,
  // Chebyshev polynomials over each feature's range, which are well conditioned.
  chebyshev,
};

// The best conditioned kind that a fit can take.
inline TermKind best_terms(bool penalised) {
  return penalised ? TermKind::scaled_powers : TermKind::chebyshev;
}

// The terms of a polynomial fit.
struct PolynomialBasis {
  Expansion expansion;
  // As in Model. Their terms after the first keep their indices, and are read as columns of zeros.
  std::vector<std::size_t> indicator_features;
};

// The features of `summary` whose values are all 0 or 1.
std::vector<std::size_t> find_indicator_features(const Summary& summary, std::size_t feature_count);

// The terms for rows with this summary. Throws DataError if a power would leave double's range.
PolynomialBasis choose_basis(const Input& input, const Summary& summary, std::size_t degree,
                             bool intercept, TermKind kind);

// The same from a pass over the rows, for a degree above 1.
std::optional<PolynomialBasis> choose_basis(const Input& input, std::size_t degree, bool intercept,
                                            TermKind kind);

// Whether `term` is a power above 1 of one of the ascending `indicator_features`.
inline bool is_omitted_term(std::span<const std::size_t> indicator_features, std::size_t degree,
                            std::size_t term) {
  return term % degree != 0 && std::ranges::binary_search(indicator_features, term / degree);
}

// The model's own expansion or else its plain powers. Throws ArgumentError if it does not fit.
Expansion expansion_of(const Model& model, std::size_t features);

// One feature's part of an Expansion. By default, the powers of x.
struct FeatureBasis {
  bool chebyshev = false;
  double centre = 0;
  double scale = 1;
  std::optional<double> origin_scale = {};

  static FeatureBasis of(const Expansion& expansion, std::size_t feature);
};

// A factor on the constant 1, and then one on each term.
using Mix = std::vector<DoubleDouble>;

// Each term of `wanted` as a mix of the terms of `given`. With `at_centre`, the mixes hold only
// where x is the centre of `given`, whose scale then does not matter.
std::vector<Mix> change_basis(const FeatureBasis& wanted, const FeatureBasis& given,
                              std::size_t degree, bool at_centre = false);

// The weights, and then the intercept, that give the polynomial `from` in the terms of `to`.
std::vector<DoubleDouble> convert_weights(const Expansion& from, const Expansion& to,
                                          std::size_t degree);

}  // namespace isograd::regression
