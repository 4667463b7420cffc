#include "regression/elastic_net.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "regression/conjugate_gradients.hpp"
#include "regression/lasso.hpp"
#include "regression/sums.hpp"
#include "regression/terms.hpp"

// The dual variable is the residual vector y − X·u, which is represented by u. With the terms'
// covariance C and their covariance g(u) with those residuals, the dual objective is
//   φ(u) = uᵀ·C·u + Σ shrink(g(u), l1/2)²/l2,
// and the primal solution is shrink(g, l1/2)/l2 at its minimum.
namespace isograd::regression {
namespace {

constexpr std::size_t max_newton_steps = 100;

struct DualPoint {
  std::vector<double> weights;
  std::vector<double> residual_covariances;
};

class DualProblem {
 public:
  DualProblem(const Input& input, const Coordinates& coordinates, const Penalty& penalty)
      : input_(input),
        coordinates_(coordinates),
        l2_(coordinates.l2_by_term(penalty.l2)),
        l1_(coordinates.l1_by_term(penalty.l1, 0)) {}

  // Takes one pass.
  DualPoint evaluate_point(const ExactPoint& point) const {
    DualPoint result{rounded(point), std::vector<double>(sums_width(input_.source))};
    std::vector<double>& sums = result.residual_covariances;
    target_sums(input_.pass(coordinates_.frame()), result.weights.data(), 0, sums.data());
    const double total_weight = sums[l1_.size() + kernels::weight_sum];
    sums.resize(l1_.size());
    std::ranges::transform(sums, sums.begin(), [&](double sum) { return -sum / total_weight; });
    return result;
  }

  // As in ConjugateGradientOptions, for the terms that are active at `point`.
  std::vector<double> compute_signed_l1(const DualPoint& point) const {
    std::vector<double> signed_l1(l1_.size());
    std::ranges::transform(
        point.residual_covariances, l1_, signed_l1.begin(), [](double covariance, double l1) {
          return std::abs(covariance) > l1 / 2 ? std::copysign(l1, covariance) : 0;
        });
    return signed_l1;
  }

  // The optimality conditions, for the ridge solution under `signed_l1`.
  bool is_optimal(const DualPoint& point, const std::vector<double>& signed_l1) const {
    for (std::size_t term = 0; term < l1_.size(); ++term) {
      if (signed_l1[term] != 0
              ? point.weights[term] * signed_l1[term] < 0
              : compute_l1_violation(2 * point.residual_covariances[term], l1_[term]) > 0) {
        return false;
      }
    }
    return true;
  }

  // Moves `point` to the minimum of φ on the segment to `goal`, by bisection of its derivative.
  void search_line(DualPoint& point, const DualPoint& goal) const {
    double low = 0;
    double high = 1;
    for (int iteration = 0; iteration < 52; ++iteration) {
      const double middle = (low + high) / 2;
      (compute_directional_derivative(point, goal, middle) < 0 ? low : high) = middle;
    }
    for (std::size_t term = 0; term < l1_.size(); ++term) {
      point.weights[term] += high * (goal.weights[term] - point.weights[term]);
      point.residual_covariances[term] +=
          high * (goal.residual_covariances[term] - point.residual_covariances[term]);
    }
  }

 private:
  double compute_directional_derivative(const DualPoint& point, const DualPoint& goal,
                                        double fraction) const {
    double derivative = 0;
    for (std::size_t term = 0; term < l1_.size(); ++term) {
      const double change = goal.residual_covariances[term] - point.residual_covariances[term];
      const double covariance = point.residual_covariances[term] + fraction * change;
      const double shrunk = covariance - std::clamp(covariance, -l1_[term] / 2, l1_[term] / 2);
      const double weight =
          point.weights[term] + fraction * (goal.weights[term] - point.weights[term]);
      derivative += change * (shrunk / l2_[term] - weight);
    }
    return derivative;
  }

  const Input& input_;
  const Coordinates& coordinates_;
  std::vector<double> l2_;
  std::vector<double> l1_;
};

}  // namespace

std::optional<TargetFit> solve_elastic_net(const Input& input, bool intercept,
                                           const ColumnStatistics& statistics,
                                           const Penalty& penalty, FitResult& result) {
  const Coordinates coordinates =
      Terms(input, 1, intercept, TermKind::raw_powers).standard_coordinates(statistics, penalty.l2);
  const DualProblem problem(input, coordinates, penalty);
  // The first step, with no signs, solves the ridge problem over all the terms.
  std::vector<double> signed_l1;
  DualPoint point;
  for (std::size_t step = 0; step < max_newton_steps; ++step) {
    const IteratedSolution solution =
        solve_iteratively(input, coordinates, statistics, penalty.l2, signed_l1);
    result.epochs += solution.passes + 1;
    ++result.steps;
    if (solution.status != Status::converged) {
      break;
    }
    DualPoint goal = problem.evaluate_point(solution.points[0]);
    if (step == 0) {
      point = std::move(goal);
    } else if (problem.is_optimal(goal, signed_l1)) {
      return make_target_fit(solution, coordinates, statistics, 0);
    } else {
      problem.search_line(point, goal);
    }
    signed_l1 = problem.compute_signed_l1(point);
  }
  return std::nullopt;
}

}  // namespace isograd::regression
