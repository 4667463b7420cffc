#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <isograd/curve_fit.hpp>
#include <isograd/fit.hpp>

// How to print a model so that the printed numbers reproduce its predictions.
namespace isograd::cli {

// A polynomial in x − center, for when the powers of x cancel to more digits than double has.
struct CenteredForm {
  // Its scales are 1 unless it is in Chebyshev polynomials; its origin scales are always 1.
  Expansion expansion;
  int digits = 0;

  // The expression that a weight multiplies, such as "(x - 2005)^2" or "T2((x - 2005)*0.05)".
  std::string format_term(const std::string& feature_name, std::size_t feature,
                          std::size_t order) const;
};

struct PrintedModel {
  // The significant digits of the coefficients or the formula's parameters.
  int digits = 10;
  // False if they are visibly wrong even at 17 digits.
  bool is_usable = true;
  // Present if they lose any accuracy at 17 digits.
  std::optional<CenteredForm> centered_form = {};
};

// Compares predictions on `features`, a sample of the fitted rows. `curve` is null for a linear
// model.
PrintedModel choose_printed_model(const Engine& engine, const MatrixView<double>& features,
                                  const TargetFit& fit, const Curve* curve);

}  // namespace isograd::cli
