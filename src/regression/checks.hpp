#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <isograd/dataset.hpp>
#include <isograd/error.hpp>
#include <isograd/gradient.hpp>

// Checks that several entry points share.
namespace isograd::regression {

inline void require(bool holds, std::string_view message) {
  if (!holds) {
    throw ArgumentError(std::string(message));
  }
}

inline void require_rows(std::size_t rows) {
  if (rows == 0) {
    throw ArgumentError("there are no rows");
  }
}

inline void require_one_target(const Shape& shape) {
  if (shape.targets != 1) {
    throw ArgumentError("the data has " + std::to_string(shape.targets) +
                        " targets, where one is needed");
  }
}

// Writes the weights and then the intercept, which is zero if there is none.
inline void flatten(const Parameters& parameters, std::size_t features, double* point) {
  if (parameters.weights.size() != features) {
    throw ArgumentError("there are " + std::to_string(parameters.weights.size()) + " weights for " +
                        std::to_string(features) + " features");
  }
  std::copy(parameters.weights.begin(), parameters.weights.end(), point);
  point[features] = parameters.intercept.value_or(0);
}

}  // namespace isograd::regression
