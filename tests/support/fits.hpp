#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <string>

#include <isograd/fit.hpp>

#include "support/paths.hpp"
#include "support/problems.hpp"

namespace isograd::test {

inline const Driver all_drivers[] = {Driver::automatic, Driver::full_batch, Driver::mini_batch,
                                     Driver::sgd};

// One of the bundled tables of x and y.
inline Problem<double> bundled_problem(const std::string& name) {
  std::ifstream file(bundled(name));
  file.ignore(100, '\n');
  std::vector<double> values;
  char comma = 0;
  for (double x = 0, y = 0; file >> x >> comma >> y;) {
    values.insert(values.end(), {x, y});
  }
  return {{values.size() / 2, 1}, values};
}

// Rows whose values come from value(row, column).
template <class T = double>
Problem<T> tabulate(const Shape& shape, const std::function<double(double, double)>& value) {
  std::vector<T> values;
  for (std::size_t row = 0; row < shape.rows; ++row) {
    for (std::size_t column = 0; column < shape.columns(); ++column) {
      values.push_back(
          static_cast<T>(value(static_cast<double>(row), static_cast<double>(column))));
    }
  }
  return {shape, values};
}

// Every number that a fit reports.
inline Bits bits(const FitResult& result) {
  std::vector<double> values{static_cast<double>(result.status), static_cast<double>(result.steps)};
  for (const TargetFit& fit : result.targets) {
    const Model& model = fit.last_iterate;
    values.insert(values.end(), model.coefficients.begin(), model.coefficients.end());
    values.insert(values.end(), {model.intercept.value_or(0), std::isnan(fit.mse) ? -1 : fit.mse,
                                 fit.r_squared.value_or(0), fit.validation_mse.value_or(0)});
    const std::vector<double> errors = fit.standard_errors.value_or(Parameters{}).weights;
    values.insert(values.end(), errors.begin(), errors.end());
  }
  return bits(values);
}

// Each parameter within `tolerance` of its own size, or of 1 if it is smaller.
inline void expect_model(const Model& model, const Parameters& expected, double tolerance) {
  ASSERT_EQ(model.coefficients.size(), expected.weights.size());
  ASSERT_EQ(model.intercept.has_value(), expected.intercept.has_value());
  for (std::size_t term = 0; term < expected.weights.size(); ++term) {
    EXPECT_NEAR(model.coefficients[term], expected.weights[term],
                tolerance * std::max(1.0, std::abs(expected.weights[term])))
        << "term " << term;
  }
  const double intercept = expected.intercept.value_or(0);
  EXPECT_NEAR(model.intercept.value_or(0), intercept,
              tolerance * std::max(1.0, std::abs(intercept)));
}

inline Parameters parameters_of(const Model& model) {
  return {model.coefficients, model.intercept};
}

inline std::vector<double> predictions(const Data& data, const Model& model) {
  std::vector<double> result(data.shape().rows);
  predict(Engine(), data, model, result);
  return result;
}

template <class Exception, class Call>
void expect_error(const std::string& part_of_message, const Call& call) {
  try {
    call();
    ADD_FAILURE() << "nothing was thrown; expected: " << part_of_message;
  } catch (const Exception& error) {
    EXPECT_NE(std::string(error.what()).find(part_of_message), std::string::npos) << error.what();
  }
}

}  // namespace isograd::test
