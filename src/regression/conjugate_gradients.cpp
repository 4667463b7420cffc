#include "regression/conjugate_gradients.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "optimize/vectors.hpp"
#include "regression/sums.hpp"

namespace isograd::regression {
namespace {

using optimize::add_scaled;

// Powers of two. The first three bound a standardised gradient: where the steps stop, what a fresh
// one from the rows must then show, and what will do when rounding allows no better.
struct Tolerances {
  int aim;
  int accept;
  int settle;
  // Beside a target that is far larger than the residuals, a tiny gradient can hide a long valley
  // that holds most of the loss. So the steps must also bring it this far below the residuals.
  int beside_residuals;
};

constexpr Tolerances double_tolerances{-44, -38, -28, -34};
constexpr Tolerances float_tolerances{-22, -19, -13, -14};

// In exact arithmetic the steps' gradients are orthogonal, which ends the search within as many
// steps as the data has rank. Rounding spoils that unless they are made so again.
class PastGradients {
 public:
  PastGradients(std::span<const double> metric, std::size_t room) : metric_(metric), room_(room) {}

  // `square` is the gradient's squared length in the metric.
  void keep(std::span<const double> gradient, double square) {
    if (kept_.size() < room_) {
      add_scaled(kept_.emplace_back(gradient.size()), 1 / std::sqrt(square), gradient);
    }
  }

  void orthogonalise(std::span<double> gradient) const {
    std::vector<double> dual(gradient.size());
    std::ranges::transform(gradient, metric_, dual.begin(), std::multiplies());
    for (const std::vector<double>& past : kept_) {
      add_scaled(gradient, -optimize::dot(dual, past), past);
    }
  }

 private:
  std::span<const double> metric_;
  std::size_t room_;
  std::vector<std::vector<double>> kept_;
};

class Solver {
 public:
  Solver(const Input& input, const Coordinates& coordinates, const ColumnStatistics& statistics,
         const ConjugateGradientOptions& options)
      : input_(input),
        options_(options),
        coordinates_(coordinates),
        size_(coordinates.terms() + 1),
        targets_(coordinates.targets()),
        tolerances_(input.source.is_float() ? float_tolerances : double_tolerances),
        ridge_(coordinates.l2_by_term(options.l2)),
        without_targets_(coordinates.frame()),
        points_(targets_ * size_),
        gradients_(targets_ * size_),
        mse_(targets_),
        residuals_(targets_) {
    ridge_.resize(size_);
    const auto variance = [&](std::size_t column) {
      const double spread =
          statistics.spread(column, coordinates.intercept()) * coordinates.scale(column);
      return spread * spread;
    };
    for (std::size_t term = 0; term + 1 < size_; ++term) {
      const bool is_fixed =
          variance(term) == 0 || (!options.signed_l1.empty() && options.signed_l1[term] == 0);
      inverse_diagonal_.push_back(is_fixed ? 0 : 1 / (variance(term) + ridge_[term]));
    }
    inverse_diagonal_.push_back(coordinates.intercept() ? 1 : 0);
    preconditioner_ =
        options.preconditioner == Preconditioner::penalty ? invert_penalty() : inverse_diagonal_;
    for (std::size_t target = 0; target < targets_; ++target) {
      const std::size_t column = coordinates.terms() + target;
      target_variances_.push_back(variance(column) == 0 ? 1 : variance(column));
      without_targets_.scale[column] = 0;
    }
  }

  IteratedSolution solve() {
    const bool may_abort = options_.abort_on_slow_convergence;
    IteratedSolution solution;
    std::vector<double> stepped(targets_, INFINITY);
    std::vector<double> fresh(targets_, INFINITY);
    for (bool in_time = true; in_time || !may_abort; in_time = iterate()) {
      const std::vector<double> fresh_before = fresh;
      const std::vector<double> residuals_before = residuals_;
      stepped = passes_ == 0 ? stepped : gradient_norms();
      measure();
      fresh = gradient_norms();
      solution.gradient_norm = worst_gradient();
      bool done = true;
      bool hopeless = !in_time;
      for (std::size_t target = 0; target < targets_; ++target) {
        const bool stuck = !(fresh[target] < fresh_before[target] / 2) &&
                           !(residuals_[target] < residuals_before[target] / 2);
        if (!is_solved(target, std::min(stepped[target], fresh[target]),
                       stuck && in_time && !may_abort)) {
          done = false;
          hopeless = hopeless || stuck || is_beyond_float(target);
        }
      }
      if (done || hopeless) {
        solution.status = done ? Status::converged : in_time ? Status::stalled : Status::max_steps;
        break;
      }
    }
    for (std::size_t target = 0; target < targets_; ++target) {
      solution.points.push_back(exactly(of(points_, target)));
    }
    solution.mse = mse_;
    solution.passes = passes_;
    return solution;
  }

 private:
  static bool below(double norm, int exponent, double unit = 1) {
    return norm <= std::ldexp(unit, exponent);
  }

  // Scaled so that no term has more preconditioned curvature than the intercept's 1. A penalty that
  // underflowed to 0 leaves the Jacobi preconditioner.
  std::vector<double> invert_penalty() const {
    double factor = 1;
    for (std::size_t term = 0; term + 1 < size_; ++term) {
      if (inverse_diagonal_[term] != 0) {
        factor = std::min(factor, ridge_[term] * inverse_diagonal_[term]);
      }
    }
    std::vector<double> inverse = inverse_diagonal_;
    for (std::size_t term = 0; factor != 0 && term + 1 < size_; ++term) {
      inverse[term] = inverse[term] == 0 ? 0 : factor / ridge_[term];
    }
    return inverse;
  }

  // Float arithmetic leaves such residuals too few digits to tell what is left to gain.
  bool is_beyond_float(std::size_t target) const {
    return input_.source.is_float() && below(residuals_[target], tolerances_.settle);
  }

  // `reached` is the least gradient that the steps or the rows have shown here.
  bool is_solved(std::size_t target, double reached, bool settling) const {
    const int allowed = settling ? tolerances_.settle : tolerances_.accept;
    if (is_beyond_float(target)) {
      return residuals_[target] == 0;
    }
    return below(residuals_[target], settling ? allowed : tolerances_.aim + 2) ||
           (below(gradient_norm(target), allowed) &&
            below(reached, tolerances_.beside_residuals, residuals_[target]));
  }

  // Takes the gradients and the losses afresh from the rows.
  void measure() {
    mse_ = half_gradients(coordinates_.frame(), points_, gradients_);
    add_scaled(std::span(gradients_).first(options_.signed_l1.size()), 0.5, options_.signed_l1);
    for (std::size_t target = 0; target < targets_; ++target) {
      double loss = mse_[target];
      for (std::size_t index = 0, at = target * size_; index < size_; ++index, ++at) {
        loss += ridge_[index] * points_[at] * points_[at];
      }
      residuals_[target] = std::sqrt(loss / target_variances_[target]);
    }
  }

  std::span<double> of(std::vector<double>& vectors, std::size_t target) const {
    return {&vectors[target * size_], size_};
  }

  // Half the penalised gradient at each point; returns each MSE. With the targets scaled to zero,
  // that is the product of the Hessian with the point.
  std::vector<double> half_gradients(const data::Frame& frame, const std::vector<double>& points,
                                     std::vector<double>& gradients) {
    const std::size_t width = sums_width(input_.source);
    std::vector<double> sums(targets_ * width);
    gradient_sums(input_.pass(frame), points.data(), targets_, true, sums.data());
    ++passes_;
    std::vector<double> mse;
    for (std::size_t target = 0; target < targets_; ++target) {
      const double* own = &sums[target * width];
      const double total = own[size_ - 1 + kernels::weight_sum];
      for (std::size_t index = 0; index < size_; ++index) {
        gradients[target * size_ + index] =
            own[index] / total + ridge_[index] * points[target * size_ + index];
      }
      mse.push_back(own[size_ - 1 + kernels::squares_sum] / total);
    }
    return mse;
  }

  double compute_squared_norm(std::span<const double> metric, std::size_t target) const {
    double sum = 0;
    for (std::size_t index = 0; index < size_; ++index) {
      const double slope = gradients_[target * size_ + index];
      sum += metric[index] * slope * slope;
    }
    return sum;
  }

  double gradient_norm(std::size_t target) const {
    return std::sqrt(compute_squared_norm(inverse_diagonal_, target) / target_variances_[target]);
  }

  std::vector<double> gradient_norms() const {
    std::vector<double> norms(targets_);
    for (std::size_t target = 0; target < targets_; ++target) {
      norms[target] = gradient_norm(target);
    }
    return norms;
  }

  double worst_gradient() const {
    double worst = 0;
    for (const double norm : gradient_norms()) {
      worst = norm > worst || std::isnan(norm) ? norm : worst;
    }
    return worst;
  }

  // Steps until the running gradients are small. False if the passes ran out first.
  bool iterate() {
    const bool may_abort = options_.abort_on_slow_convergence;
    std::vector<double> directions(points_.size());
    std::vector<double> products(points_.size());
    std::vector<double> squares(targets_, INFINITY);
    std::vector<bool> flat(targets_);
    // A search that may abort is too short to need them; another may give them 128 MiB.
    const std::size_t room = may_abort ? 0 : (std::size_t{1} << 24) / points_.size();
    std::vector<PastGradients> past(targets_, {preconditioner_, room});
    while (true) {
      std::vector<std::size_t> going;
      for (std::size_t target = 0; target < targets_; ++target) {
        const double norm = gradient_norm(target);
        const bool arrived = below(norm, tolerances_.aim) &&
                             below(norm, tolerances_.beside_residuals - 1, residuals_[target]);
        if (!flat[target] && !arrived) {
          going.push_back(target);
        }
      }
      if (going.empty()) {
        return true;
      }
      // A steady rate that ends on time has this far to go; the first passes are given some slack.
      const int on_time = 4 + tolerances_.aim * static_cast<int>(may_abort ? passes_ : 0) /
                                  static_cast<int>(options_.max_passes);
      if (passes_ >= options_.max_passes || (may_abort && !below(worst_gradient(), on_time))) {
        return false;
      }
      for (const std::size_t target : going) {
        const double square = compute_squared_norm(preconditioner_, target);
        for (std::size_t index = 0, at = target * size_; index < size_; ++index, ++at) {
          directions[at] =
              square / squares[target] * directions[at] - preconditioner_[index] * gradients_[at];
        }
        squares[target] = square;
        past[target].keep(of(gradients_, target), square);
      }
      half_gradients(without_targets_, directions, products);
      for (const std::size_t target : going) {
        const double curvature = optimize::dot(of(directions, target), of(products, target));
        flat[target] = !(curvature > 0);
        const double step = flat[target] ? 0 : squares[target] / curvature;
        add_scaled(of(points_, target), step, of(directions, target));
        add_scaled(of(gradients_, target), step, of(products, target));
        past[target].orthogonalise(of(gradients_, target));
      }
    }
  }

  const Input& input_;
  ConjugateGradientOptions options_;
  const Coordinates& coordinates_;
  std::size_t size_;
  std::size_t targets_;
  Tolerances tolerances_;
  std::vector<double> ridge_;
  data::Frame without_targets_;
  // The metric of the stopping tests, whatever the preconditioner.
  std::vector<double> inverse_diagonal_;
  std::vector<double> preconditioner_;
  std::vector<double> target_variances_;
  std::vector<double> points_;
  std::vector<double> gradients_;
  std::vector<double> mse_;
  // The root of each penalised loss, as a share of its target's spread.
  std::vector<double> residuals_;
  std::size_t passes_ = 0;
};

}  // namespace

IteratedSolution conjugate_gradients(const Input& input, const Coordinates& coordinates,
                                     const ColumnStatistics& statistics,
                                     const ConjugateGradientOptions& options) {
  return Solver(input, coordinates, statistics, options).solve();
}

IteratedSolution solve_iteratively(const Input& input, const Coordinates& coordinates,
                                   const ColumnStatistics& statistics, double l2,
                                   std::span<const double> signed_l1) {
  const std::size_t row_count = input.count_unmasked_rows();
  const std::size_t term_count =
      coordinates.terms() - static_cast<std::size_t>(std::ranges::count(signed_l1, 0));
  const auto solve = [&](bool inverts_penalty) {
    return conjugate_gradients(
        input, coordinates, statistics,
        {.l2 = l2,
         .preconditioner = inverts_penalty ? Preconditioner::penalty : Preconditioner::jacobi,
         .max_passes = 4 * std::min(row_count, term_count) + 200,
         .signed_l1 = signed_l1});
  };
  const bool is_wide_ridge = l2 != 0 && row_count < term_count;
  IteratedSolution first = solve(is_wide_ridge);
  if (first.status == Status::converged || l2 == 0) {
    return first;
  }
  IteratedSolution second = solve(!is_wide_ridge);
  second.passes += first.passes;
  return second;
}

TargetFit make_target_fit(const IteratedSolution& solution, const Coordinates& coordinates,
                          const ColumnStatistics& statistics, std::size_t target) {
  const double deviation =
      statistics.deviation[coordinates.terms() + target] * coordinates.target_scale(target);
  return coordinates.to_fit(solution.points[target], target, solution.mse[target], deviation);
}

}  // namespace isograd::regression
