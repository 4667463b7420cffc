#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <isograd/descent.hpp>

#include "regression/coordinates.hpp"
#include "regression/statistics.hpp"

namespace isograd::regression {

struct IteratedSolution {
  // `converged`, `stalled` or `max_steps`.
  Status status = Status::max_steps;
  // For each target, in the coordinates.
  std::vector<ExactPoint> points;
  std::vector<double> mse;
  double gradient_norm = 0;
  std::size_t passes = 0;
};

enum class Preconditioner {
  // The inverse of the Hessian's diagonal. Without a penalty, it gives the shortest solution in
  // standardised units.
  jacobi,
  // The inverse of the L2 penalty, which must not be 0. The preconditioned Hessian is the identity
  // plus a matrix of rank at most the row count, so this is equivalent to solving the dual problem.
  penalty,
};

struct ConjugateGradientOptions {
  double l2 = 0;
  Preconditioner preconditioner = Preconditioner::jacobi;
  std::size_t max_passes = 0;
  // Ends with `max_steps` as soon as convergence within `max_passes` looks unlikely.
  bool abort_on_slow_convergence = false;
  // For one target, or empty. A term whose entry is 0 keeps a weight of 0; any other adds its
  // entry times its weight to the objective, as an L1 penalty does while no sign changes.
  std::span<const double> signed_l1 = {};
};

// Least squares with an L2 penalty by conjugate gradients from zero, at one pass a step. On float
// rows it gives up where the residuals are too small for float.
IteratedSolution conjugate_gradients(const Input& input, const Coordinates& coordinates,
                                     const ColumnStatistics& statistics,
                                     const ConjugateGradientOptions& options);

// Runs to the end on rows of double, with the preconditioner that suits their shape and then, if
// that fails, with the other.
IteratedSolution solve_iteratively(const Input& input, const Coordinates& coordinates,
                                   const ColumnStatistics& statistics, double l2,
                                   std::span<const double> signed_l1 = {});

TargetFit make_target_fit(const IteratedSolution& solution, const Coordinates& coordinates,
                          const ColumnStatistics& statistics, std::size_t target);

}  // namespace isograd::regression
