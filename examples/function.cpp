// The gradient and the minimum of a function of one's own.

#include <cstdio>
#include <span>
#include <string>
#include <vector>

#include <isograd/derivative.hpp>
#include <isograd/minimize.hpp>

double rosenbrock(std::span<const double> point) {
  const double valley = point[1] - point[0] * point[0];
  return 100 * valley * valley + (1 - point[0]) * (1 - point[0]);
}

int main() {
  const std::vector<double> start{-1.2, 1};
  const isograd::Derivatives slopes = isograd::gradient(rosenbrock, start);
  std::printf("slope %.10g, to within %.1g\n", slopes.values[0], slopes.errors[0]);

  const isograd::Minimum minimum = isograd::minimize(rosenbrock, start);
  std::printf("%s at (%.4f, %.4f)\n", std::string(name(minimum.status)).c_str(), minimum.point[0],
              minimum.point[1]);
}
