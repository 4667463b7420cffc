// Any text must give an ArgumentError, or a formula on which the block evaluator and muparser
// agree.

#include "cli/expression.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "cli/formula.hpp"
#include "support.hpp"

// The block evaluator computes a square as x·x, from which the C library's pow can differ by one
// unit in the last place. This replacement, which muparser also calls, makes the comparison exact.
extern "C" double pow(double x, double y) noexcept {
  return y == 2 ? x * x : static_cast<double>(powl(x, y));
}

namespace isograd::fuzz {
namespace {

constexpr std::size_t row_count = 5;
// One column after another.
constexpr std::array<double, 5 * row_count> features{0,   1,  -2.5, 1e300, 0.1,  // x
                                                     3,   0,  -0.0, 1e-9,  0.1,  // y
                                                     2,   7,  -1,   0.5,   4,    // θ
                                                     1.5, -3, 0,    9,     1,    // time (s)
                                                     8,   6,  0.25, -7,    2};   // a`b

void check_expression(const std::string& formula) {
  const std::vector<std::string> parameters{"a", "b"};
  const std::vector<std::string> columns{"x", "y", "θ", "time (s)", "a`b"};
  std::vector<std::string> variables = parameters;
  variables.insert(variables.end(), columns.begin(), columns.end());
  std::optional<cli::Expression> expression;
  Curve curve;
  try {
    curve = cli::formula_curve(formula, parameters, columns);
    // Unlike formula_curve, this rejects a column name in another letter case.
    expression.emplace(formula, variables);
  } catch (const ArgumentError&) {
    return;
  }
  const RowBlock block{row_count, columns.size(), features.data(), row_count};
  // The second call changes one parameter, so the evaluator reuses some cached results.
  for (const std::vector<double>& values : {std::vector{2.0, -0.5}, std::vector{2.0, 3.0}}) {
    std::array<double, row_count> actual{};
    curve.predict(block, values, actual);
    for (std::size_t row = 0; row < row_count; ++row) {
      std::vector<double> point = values;
      for (std::size_t column = 0; column < columns.size(); ++column) {
        point.push_back(block.column(column)[row]);
      }
      const double expected = (*expression)(point);
      require(std::isnan(expected) ? std::isnan(actual[row]) : actual[row] == expected,
              "the block evaluator gives the value of muparser");
    }
  }
}

}  // namespace
}  // namespace isograd::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  isograd::fuzz::check_expression(std::string(isograd::fuzz::view_as_text(data, size)));
  return 0;
}
