#include "cli/fit/printed_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "cli/text_table.hpp"
#include "regression/basis.hpp"
#include "regression/coordinates.hpp"

namespace isograd::cli {
namespace {

constexpr int max_digits = std::numeric_limits<double>::max_digits10;

// Printing may move a prediction by the larger of these fractions of the root MSE and of the range
// of the predictions. Coefficients are unusable from `unusable_factor` times that.
constexpr double residual_tolerance = 1e-5;
constexpr double range_tolerance = 1e-8;
constexpr double unusable_factor = 1e3;

double round_to_digits(double value, int digits) {
  const std::string text = rounded(value, digits);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

// The number with the fewest digits within `max_error` of `value`.
double shorten_number(double value, double max_error) {
  for (int digits = 1; digits < max_digits && std::abs(value) > max_error; ++digits) {
    if (const double candidate = round_to_digits(value, digits);
        std::abs(candidate - value) <= max_error) {
      return candidate;
    }
  }
  return std::abs(value) > max_error ? value : 0;
}

// Rounds the numbers that predictions use.
Model round_model(Model model, int digits) {
  for (double& weight :
       model.expansion ? model.expansion->parameters.weights : model.coefficients) {
    weight = round_to_digits(weight, digits);
  }
  if (auto& intercept = model.expansion ? model.expansion->parameters.intercept : model.intercept) {
    intercept = round_to_digits(*intercept, digits);
  }
  return model;
}

Model center_model(Model model, bool chebyshev) {
  const Expansion& fitted = model.expansion.value();
  Expansion centered{.chebyshev = chebyshev,
                     .origin_scale = std::vector<double>(fitted.origin_scale.size(), 1)};
  for (std::size_t feature = 0; feature < fitted.centre.size(); ++feature) {
    const double scale = fitted.scale[feature];
    // Chebyshev terms stay of order 1 within 1/degree² of their range.
    const double max_shift = 0.1 / static_cast<double>(model.degree * model.degree);
    const bool is_indicator = std::ranges::binary_search(model.indicator_features, feature);
    centered.centre.push_back(
        is_indicator ? 0 : shorten_number(fitted.centre[feature], max_shift / scale));
    centered.scale.push_back(is_indicator || !chebyshev ? 1
                                                        : shorten_number(scale, max_shift * scale));
  }
  centered.parameters.weights =
      regression::rounded(regression::convert_weights(fitted, centered, model.degree));
  if (model.intercept) {
    centered.parameters.intercept = centered.parameters.weights.back();
  }
  centered.parameters.weights.pop_back();
  model.expansion = std::move(centered);
  return model;
}

// Compares other forms of a fitted model with the model itself.
class PredictionComparison {
 public:
  PredictionComparison(const Engine& engine, const MatrixView<double>& features,
                       const TargetFit& fit, const Curve* curve)
      : engine_(engine),
        rows_{features},
        curve_(curve),
        expected_(compute_predictions(fit.last_iterate)) {
    const auto [min, max] = std::ranges::minmax(expected_);
    tolerance_ = std::fmax(residual_tolerance * std::sqrt(fit.mse), range_tolerance * (max - min));
  }

  bool is_reproduced_by(const Model& model, double tolerance_factor = 1) const {
    return std::ranges::equal(compute_predictions(model), expected_,
                              [&](double actual, double expected) {
                                return !std::isfinite(expected) ||
                                       std::abs(actual - expected) <= tolerance_factor * tolerance_;
                              });
  }

  std::optional<int> find_min_digits(const Model& model) const {
    for (int digits = PrintedModel().digits; digits <= max_digits; ++digits) {
      if (is_reproduced_by(round_model(model, digits))) {
        return digits;
      }
    }
    return std::nullopt;
  }

 private:
  std::vector<double> compute_predictions(const Model& model) const {
    std::vector<double> predictions(rows_.rows());
    if (curve_ != nullptr) {
      predict(engine_, rows_, *curve_, model.coefficients, predictions);
    } else {
      predict(engine_, rows_, model, predictions);
    }
    return predictions;
  }

  const Engine& engine_;
  DatasetView<double> rows_;
  const Curve* curve_;
  std::vector<double> expected_;
  double tolerance_ = 0;
};

}  // namespace

std::string CenteredForm::format_term(const std::string& feature_name, std::size_t feature,
                                      std::size_t order) const {
  const double center = expansion.centre[feature];
  const std::string shifted = center == 0 ? feature_name
                                          : fmt::format("({} {} {})", feature_name,
                                                        center > 0 ? '-' : '+', std::abs(center));
  const bool has_intercept = expansion.origin_scale.empty();
  const std::size_t degree = has_intercept ? order : order - 1;
  if (degree == 0) {
    return feature_name;
  }
  const std::string prefix = has_intercept ? "" : feature_name + '*';
  if (expansion.chebyshev) {
    return fmt::format("{}T{}({}*{})", prefix, degree, shifted, expansion.scale[feature]);
  }
  return degree == 1 ? prefix + shifted : fmt::format("{}{}^{}", prefix, shifted, degree);
}

PrintedModel choose_printed_model(const Engine& engine, const MatrixView<double>& features,
                                  const TargetFit& fit, const Curve* curve) {
  const PredictionComparison comparison(engine, features, fit, curve);
  const Model& model = fit.last_iterate;
  const Model powers{model.coefficients, model.intercept, model.degree};
  const std::optional<int> digits = comparison.find_min_digits(powers);
  PrintedModel printed{digits.value_or(max_digits)};
  if (digits || !model.expansion) {
    return printed;
  }
  printed.is_usable = comparison.is_reproduced_by(powers, unusable_factor);
  for (const bool chebyshev : {false, true}) {
    const Model centered = center_model(model, chebyshev);
    const std::optional<int> centered_digits = comparison.find_min_digits(centered);
    printed.centered_form = {centered.expansion.value(), centered_digits.value_or(max_digits)};
    if (centered_digits) {
      break;
    }
  }
  return printed;
}

}  // namespace isograd::cli
