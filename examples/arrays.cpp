// A fit, and one gradient, on plain arrays.

#include <cstdio>

#include <isograd/isograd.hpp>

int main() {
  const double x[] = {1, 2, 3, 4, 5};
  const double y[] = {3.1, 4.9, 7.2, 8.8, 11.1};
  const auto data = isograd::DatasetView<double>::row_major(x, y, /*features=*/1);

  const isograd::Engine engine;
  const isograd::FitResult result = isograd::fit(engine, data);
  const isograd::Model& line = result.model();
  std::printf("y = %g x + %g\n", line.coefficients[0], line.intercept.value_or(0));

  isograd::Parameters gradient;
  const double loss = isograd::mse_gradient(engine, data, {{0.0}, 0.0}, gradient);
  std::printf("MSE %g, and at zero %.3g, with a slope in the weight of %g\n", result.targets[0].mse,
              loss, gradient.weights[0]);
}
