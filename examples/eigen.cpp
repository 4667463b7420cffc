// A fit on Eigen's own memory, with no copy. Any matrix, block or map of doubles will do.

#include <Eigen/Core>
#include <cstddef>
#include <iostream>

#include <isograd/fit.hpp>

template <class Matrix>
isograd::MatrixView<double> view(const Matrix& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.rows()),
          static_cast<std::size_t>(matrix.cols()), matrix.rowStride(), matrix.colStride()};
}

int main() {
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(10'000, 3);
  const Eigen::VectorXd y = (x * Eigen::Vector3d(2, -1, 0.5)).array() + 3;

  const isograd::DatasetView<double> data{.x = view(x), .y = view(y)};
  const isograd::Model model = isograd::fit(isograd::Engine(), data).model();
  std::cout << "coefficients " << Eigen::RowVector3d(model.coefficients.data()) << '\n'
            << "intercept " << model.intercept.value_or(0) << '\n';
}
