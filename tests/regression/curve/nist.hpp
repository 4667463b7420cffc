#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <sstream>
#include <string>

#include "regression/curve/curves.hpp"

// The nonlinear problems of NIST's Statistical Reference Datasets.
namespace isograd::test {

struct NistModel {
  const char* name;
  Formula formula;
};

inline double cubic_ratio(double x, const double* b) {
  return (b[0] + x * (b[1] + x * (b[2] + x * b[3]))) / (1 + x * (b[4] + x * (b[5] + x * b[6])));
}

inline double three_decays(double x, const double* b) {
  return b[0] * std::exp(-b[1] * x) + b[2] * std::exp(-b[3] * x) + b[4] * std::exp(-b[5] * x);
}

inline double two_peaks(double x, const double* b) {
  return b[0] * std::exp(-b[1] * x) + peak(x, b + 2) + peak(x, b + 5);
}

inline double three_cycles(double x, const double* b) {
  const auto cycle = [x](double period, const double* amplitudes) {
    const double angle = 2 * std::numbers::pi * x / period;
    return amplitudes[0] * std::cos(angle) + amplitudes[1] * std::sin(angle);
  };
  return b[0] + cycle(12, b + 1) + cycle(b[3], b + 4) + cycle(b[6], b + 7);
}

// Nelson, which has two features, has no formula here.
inline constexpr NistModel nist_models[] = {
    {"Bennett5", [](double x, const double* b) { return b[0] * std::pow(b[1] + x, -1 / b[2]); }},
    {"BoxBOD", rise},
    {"Chwirut1", [](double x, const double* b) { return std::exp(-b[0] * x) / (b[1] + b[2] * x); }},
    {"DanWood", [](double x, const double* b) { return b[0] * std::pow(x, b[1]); }},
    {"ENSO", three_cycles},
    {"Gauss1", two_peaks},
    {"Gauss2", two_peaks},
    {"Hahn1", cubic_ratio},
    {"Lanczos1", three_decays},
    {"Lanczos3", three_decays},
    {"MGH09",
     [](double x, const double* b) {
       return b[0] * (x * x + x * b[1]) / (x * x + x * b[2] + b[3]);
     }},
    {"MGH10", [](double x, const double* b) { return b[0] * std::exp(b[1] / (x + b[2])); }},
    {"Misra1a", rise},
    {"Misra1b",
     [](double x, const double* b) { return b[0] * (1 - std::pow(1 + b[1] * x / 2, -2)); }},
    {"Nelson", nullptr},
    {"Rat43",
     [](double x, const double* b) {
       return b[0] / std::pow(1 + std::exp(b[1] - b[2] * x), 1 / b[3]);
     }},
    {"Roszman1",
     [](double x, const double* b) {
       return b[0] - b[1] * x - std::atan(b[2] / (x - b[3])) / std::numbers::pi;
     }},
    {"Thurber", cubic_ratio},
};

inline void nelson(const RowBlock& block, std::span<const double> b, std::span<double> out) {
  for (std::size_t row = 0; row < block.rows; ++row) {
    out[row] = b[0] - b[1] * block.column(0)[row] * std::exp(-b[2] * block.column(1)[row]);
  }
}

struct NistProblem {
  NistProblem(const std::filesystem::path& directory, const NistModel& model)
      : curve(model.formula != nullptr ? curve_of(model.formula) : Curve{nelson}) {
    std::ifstream file(directory / (std::string(model.name) + ".dat"));
    std::string text;
    for (int number = 1; std::getline(file, text); ++number) {
      std::istringstream words(text);
      std::string name;
      std::string equals;
      double value = 0;
      if (number > 60 && words >> value) {
        y.push_back(model.formula != nullptr ? value : std::log(value));
        while (words >> value) {
          x.push_back(value);
        }
      } else if (text.starts_with("Residual Sum of Squares:")) {
        squares = std::stod(text.substr(text.find(':') + 1));
      } else if (number > 40 && words >> name >> equals && equals == "=") {
        words >> starts[0].emplace_back() >> starts[1].emplace_back() >> certified.emplace_back() >>
            errors.emplace_back();
      }
    }
  }

  DatasetView<double> view() const {
    return DatasetView<double>::row_major(x, y, x.size() / y.size());
  }

  Curve curve;
  std::array<Values, 2> starts;
  Values certified;
  Values errors;
  double squares = 0;
  Values x;
  Values y;
};

// Of the worst value, and at most the 11 that NIST certifies.
inline double correct_digits(const Values& found, const Values& certified) {
  return -std::log10(std::max(1e-11, distance(found, certified)));
}

}  // namespace isograd::test
