// A curve that is not linear in its parameters: y = amplitude·exp(−rate·t).

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <span>

#include <isograd/curve_fit.hpp>

void decay(const isograd::RowBlock& block, std::span<const double> parameters,
           std::span<double> predictions) {
  const std::span<const double> t = block.column(0);
  for (std::size_t row = 0; row < block.rows; ++row) {
    predictions[row] = parameters[0] * std::exp(-parameters[1] * t[row]);
  }
}

int main() {
  const double t[] = {0, 1, 2, 3, 4, 5};
  const double y[] = {5.02, 2.47, 1.24, 0.60, 0.31, 0.15};
  const auto data = isograd::DatasetView<double>::row_major(t, y, /*features=*/1);

  const isograd::CurveResult result =
      isograd::fit_curve(isograd::Engine(), data, {.predict = decay}, /*start=*/{1, 1});
  const auto& found = result.parameters();
  std::printf("amplitude %.3f ± %.3f\n", found[0], result.standard_errors[0]);
  std::printf("rate %.3f ± %.3f\n", found[1], result.standard_errors[1]);
}
