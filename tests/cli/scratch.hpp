#pragma once

#include <fstream>
#include <string>

#include "cli/run.hpp"
#include "support/paths.hpp"

namespace isograd::test {

// A fixture with a folder for the files of a command.
class Scratch : public testing::Test {
 protected:
  std::string put(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name, std::ios::binary) << text;
    return folder / name;
  }

  TemporaryDirectory folder;
  const std::string line30 = bundled("line30.csv");
  const std::string model = folder / "model.json";
};

inline Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline void expect_near(const std::vector<double>& found, const std::vector<double>& expected,
                        double tolerance) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t index = 0; index < found.size(); ++index) {
    EXPECT_NEAR(found[index], expected[index], tolerance) << "at " << index;
  }
}

// A fit's coefficients, then its intercept.
inline std::vector<double> parameters(const JsonValue& fit) {
  std::vector<double> values = fit["coefficients"].numbers();
  values.push_back(fit["intercept"].number());
  return values;
}

}  // namespace isograd::test
