#include <ceres/autodiff_cost_function.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <algorithm>
#include <stdexcept>

#include "contestant.hpp"
#include "curves.hpp"

namespace isograd::bench {
namespace {

// Many rows to a residual block: one each, as in the tutorial, is several times slower.
constexpr std::size_t block_rows = 1024;

template <class Model>
struct Residuals {
  const double* x;
  const double* y;
  std::size_t count;

  template <class T>
  bool operator()(const T* b, T* residuals) const {
    for (std::size_t row = 0; row < count; ++row) {
      residuals[row] = Model::at(x[row], b) - y[row];
    }
    return true;
  }
};

template <class Model>
void fit_curve(const Job& job, double* b) {
  using Cost = ceres::AutoDiffCostFunction<Residuals<Model>, ceres::DYNAMIC, Model::parameters>;
  std::copy_n(job.points, Model::parameters, b);
  ceres::Problem problem;
  for (std::size_t first = 0; first < job.rows; first += block_rows) {
    const std::size_t count = std::min(block_rows, job.rows - first);
    auto* residuals = new Residuals<Model>{static_cast<const double*>(job.x) + first,
                                           static_cast<const double*>(job.y) + first, count};
    problem.AddResidualBlock(new Cost(residuals, static_cast<int>(count)), nullptr, b);
  }
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  options.num_threads = static_cast<int>(job.threads);
  options.logging_type = ceres::SILENT;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  if (summary.termination_type != ceres::CONVERGENCE) {
    throw std::runtime_error(summary.message);
  }
}

}  // namespace
}  // namespace isograd::bench

isograd::bench::Contestant* enter_ceres(const isograd::bench::Job& job) {
  using namespace isograd::bench;
  const auto fit = job.is("peaks") ? fit_curve<Peaks> : fit_curve<Saturation>;
  return new Contestant([job, fit](double* answer) { fit(job, answer); });
}
