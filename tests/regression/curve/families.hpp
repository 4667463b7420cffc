#pragma once

#include <algorithm>
#include <ostream>
#include <string>

#include "regression/curve/curves.hpp"

// Seeded random curve problems in raw units: x spans 0.01 to 10,000, and y spans 0.1 to 10,000.
namespace isograd::test {

// What a family draws the true parameters of one problem from.
struct ProblemScales {
  double draw_uniform(double low, double high) {
    return low + (high - low) * (jitter(seed, ++counter) + 0.5);
  }
  double draw_log_uniform(double low, double high) {
    return std::exp(draw_uniform(std::log(low), std::log(high)));
  }
  double draw_sign() { return draw_uniform(0, 1) < 0.5 ? -1 : 1; }
  double draw_location() { return x_range * draw_uniform(0.2, 0.8); }
  double draw_width(double low, double high) { return x_range * draw_log_uniform(low, high); }
  double draw_baseline() { return amplitude * draw_uniform(-1, 2); }

  std::uint64_t seed;
  std::uint64_t counter = 1 << 20;
  double x_range = draw_log_uniform(0.01, 1e4);
  double amplitude = draw_log_uniform(0.1, 1e4);
};

struct CurveFamily {
  std::string name;
  Formula formula;
  Values (*draw_truth)(ProblemScales& scales);
};

inline void PrintTo(const CurveFamily& family, std::ostream* stream) {
  *stream << family.name;
}

inline std::vector<CurveFamily> get_curve_families() {
  using Scales = ProblemScales;
  return {
      {"DecayTime", [](double x, const double* b) { return b[0] * std::exp(-x / b[1]) + b[2]; },
       [](Scales& s) { return Values{s.amplitude, s.draw_width(0.1, 1), s.draw_baseline()}; }},
      {"DecayRate", [](double x, const double* b) { return b[0] * std::exp(-b[1] * x) + b[2]; },
       [](Scales& s) { return Values{s.amplitude, 1 / s.draw_width(0.1, 1), s.draw_baseline()}; }},
      {"Saturation", saturation,
       [](Scales& s) { return Values{s.amplitude, s.draw_width(0.03, 1)}; }},
      {"Hill", [](double x, const double* b) { return b[0] / (1 + std::pow(b[1] / x, b[2])); },
       [](Scales& s) { return Values{s.amplitude, s.draw_width(0.1, 0.6), s.draw_uniform(1, 4)}; }},
      {"Logistic",
       [](double x, const double* b) { return b[0] / (1 + std::exp(-b[1] * (x - b[2]))); },
       [](Scales& s) {
         return Values{s.amplitude, s.draw_sign() / s.draw_width(0.04, 0.2), s.draw_location()};
       }},
      {"Gaussian", [](double x, const double* b) { return peak(x, b) + b[3]; },
       [](Scales& s) {
         return Values{s.draw_sign() * s.amplitude, s.draw_location(), s.draw_width(0.04, 0.25),
                       s.draw_baseline()};
       }},
      {"Lorentzian",
       [](double x, const double* b) {
         return b[0] / (1 + (x - b[1]) * (x - b[1]) / (b[2] * b[2]));
       },
       [](Scales& s) { return Values{s.amplitude, s.draw_location(), s.draw_width(0.03, 0.2)}; }},
      {"PowerLaw", [](double x, const double* b) { return b[0] * std::pow(x, b[1]) + b[2]; },
       [](Scales& s) {
         const double exponent = s.draw_sign() * s.draw_uniform(0.3, 2.5);
         return Values{s.amplitude / std::pow(s.x_range, exponent), exponent, s.draw_baseline()};
       }},
      {"Breakpoint",
       [](double x, const double* b) { return b[0] + b[1] * x + b[2] * std::max(x - b[3], 0.0); },
       [](Scales& s) {
         const double slope = s.amplitude / s.x_range;
         return Values{s.draw_baseline(), slope * s.draw_uniform(-1, 1),
                       slope * s.draw_sign() * s.draw_uniform(1, 3), s.draw_location()};
       }},
      {"LinearPlateau", [](double x, const double* b) { return std::min(b[0] + b[1] * x, b[2]); },
       [](Scales& s) {
         const double baseline = s.draw_baseline();
         return Values{baseline, s.amplitude / s.draw_location(), baseline + s.amplitude};
       }},
  };
}

// From 20 to 200 rows, with noise whose width is 1% to 15% of the curve's range.
inline Points draw_points(const CurveFamily& family, std::uint64_t seed, Values& truth) {
  ProblemScales scales{seed};
  truth = family.draw_truth(scales);
  const auto row_count = static_cast<std::size_t>(scales.draw_log_uniform(20, 200));
  const double first = scales.x_range * scales.draw_uniform(0.01, 0.08);
  const auto [low, high] =
      std::ranges::minmax(Points(family.formula, truth, row_count, first, scales.x_range, 0).y);
  const double noise = (high - low) * scales.draw_log_uniform(0.01, 0.15);
  return {family.formula, truth, row_count, first, scales.x_range, noise, seed};
}

inline double compute_mse(const Points& points, Formula formula, const Values& parameters) {
  double sum = 0;
  for (std::size_t row = 0; row < points.x.size(); ++row) {
    const double residual = points.y[row] - formula(points.x[row], parameters.data());
    sum += residual * residual;
  }
  return sum / static_cast<double>(points.x.size());
}

}  // namespace isograd::test
