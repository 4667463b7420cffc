#pragma once

#include <string>
#include <vector>

#include "cli/values.hpp"

namespace isograd::cli {

// Variables and their values, in the order that the user gave them.
struct NamedPoint {
  std::vector<std::string> names;
  std::vector<double> values;

  // The values in the order of other names, which must be the same ones.
  std::vector<double> ordered_as(const std::vector<std::string>& order) const;

  // As in "x = 1, y = 2".
  std::string text(int digits = 10) const;
};

// Reads "x=1,y=2".
Reader<NamedPoint> named_point();

}  // namespace isograd::cli
