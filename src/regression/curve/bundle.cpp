#include "regression/curve/bundle.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "derivative/step.hpp"

namespace isograd::regression::curve {
namespace {

using differences::infinity;
using Vector = std::vector<double>;

double compute_dot(const Vector& first, const Vector& second) {
  return dot(first.data(), second.data(), first.size());
}

// first + factor·second
Vector add_scaled(Vector first, double factor, const Vector& second) {
  for (std::size_t index = 0; index < first.size(); ++index) {
    first[index] += factor * second[index];
  }
  return first;
}

// The Gauss–Newton model of one smooth piece of the loss, in coordinates z in which JᵀJ is the
// identity: loss + gradientᵀ·(z − position) + ‖z − position‖².
struct Cut {
  Vector position;
  double loss;
  Vector gradient;
  // At the current iterate: the model's gradient, and a bound on the error of its value.
  Vector subgradient = {};
  double error = 0;
  // In the aggregate subgradient.
  double weight = 0;
};

class BundleMethod {
 public:
  BundleMethod(const Problem& problem, const Linearisation& local)
      : problem_(problem),
        local_(local),
        position_(local.rank()),
        loss_(local.loss()),
        radius_(std::sqrt(64 * local.get_rounding_error() * std::sqrt(loss_))) {
    for (std::size_t direction = 0; direction < local.rank(); ++direction) {
      directions_.push_back(local.compute_direction(direction));
    }
    // The differences at a cut must not reach back across the kink.
    for (std::size_t index = 0; index < problem.size(); ++index) {
      spacings_.push_back({local.slope(index) > 0 ? radius_ / 32 / local.slope(index) : 1});
    }
  }

  BundleResult run() {
    const std::size_t max_iterations = 64 + 16 * position_.size();
    double min_decrease = infinity;
    double step_size = 1;
    bool has_cut = add_cut(add_scaled(Vector(position_.size()), -1, compute_gradient(local_)), 0);
    for (std::size_t iteration = 0; has_cut && iteration < max_iterations; ++iteration) {
      const auto [subgradient, error] = aggregate(step_size);
      const double squared_norm = compute_dot(subgradient, subgradient);
      min_decrease = std::min(min_decrease, squared_norm / 4 + error);
      if (min_decrease <= radius_ * radius_) {
        break;
      }
      const Vector step = add_scaled(Vector(position_.size()), -step_size / 2, subgradient);
      const double length = step_size / 2 * std::sqrt(squared_norm);
      Vector trial = add_scaled(position_, 1, step);
      const double loss = problem_.loss(to_point(trial));
      if (loss < loss_ - (step_size * squared_norm / 4 + error) / 64) {
        position_ = std::move(trial);
        loss_ = loss;
        step_size = std::min(1.0, 2 * step_size);
      } else if (length > radius_) {
        add_cut(step, length);
        step_size /= 2;
      } else {
        // The least accurate cut in use is measured again, on its own side of the kink.
        const Cut& stale = *std::ranges::max_element(
            cuts_, {}, [](const Cut& cut) { return cut.weight * cut.error; });
        const bool is_stale = stale.weight < 1 && error > step_size * squared_norm / 4;
        has_cut = add_cut(is_stale ? add_scaled(stale.subgradient, -1, subgradient) : step, 0);
        step_size = std::min(1.0, 2 * step_size);
      }
    }
    const bool is_on_kink = std::ranges::any_of(cuts_, [&](const Cut& cut) {
      return cut.weight > 0 && compute_dot(cut.subgradient, cut.subgradient) > 1e-8 * loss_;
    });
    return {to_point(position_), loss_, std::sqrt(min_decrease / loss_), is_on_kink};
  }

 private:
  Point to_point(const Vector& position) const {
    Vector displacement(problem_.size());
    for (std::size_t direction = 0; direction < position.size(); ++direction) {
      displacement =
          add_scaled(std::move(displacement), position[direction], directions_[direction]);
    }
    return problem_.move(local_.point(), displacement, 1);
  }

  Vector compute_gradient(const Linearisation& linearisation) const {
    Vector gradient;
    for (const Vector& direction : directions_) {
      gradient.push_back(linearisation.compute_directional_derivative(direction));
    }
    return gradient;
  }

  // Adds the cut at `distance`, or at least the radius, along `direction`. It fails outside the
  // model's domain, and where a column of J changes size, as on the way to an asymptote.
  bool add_cut(Vector direction, double distance) {
    if (compute_dot(direction, direction) == 0) {
      std::ranges::fill(direction, 1.0);
    }
    const double factor =
        std::max(distance, radius_) / std::sqrt(compute_dot(direction, direction));
    if (!std::isfinite(factor)) {
      return false;
    }
    Vector position = add_scaled(position_, factor, direction);
    const Linearisation there(problem_, to_point(position), spacings_, central_order);
    for (std::size_t index = 0; index < problem_.size(); ++index) {
      if (!there.finite() || there.slope(index) > 4 * local_.slope(index) ||
          local_.slope(index) > 4 * there.slope(index)) {
        return false;
      }
    }
    if (cuts_.size() > 2 * position_.size() + 2) {
      cuts_.erase(std::ranges::min_element(cuts_, {}, &Cut::weight));
    }
    cuts_.push_back({std::move(position), there.loss(), compute_gradient(there)});
    return true;
  }

  // Minimises step_size·‖Σ weight·subgradient‖²/4 + Σ weight·error over the unit simplex by
  // pairwise Frank–Wolfe steps, and returns the two sums.
  std::pair<Vector, double> aggregate(double step_size) {
    constexpr int max_iterations = 256;
    // The loss is not convex, so a distant cut is inexact even where its value agrees.
    constexpr double distance_penalty = 0.1;
    for (Cut& cut : cuts_) {
      const Vector offset = add_scaled(position_, -1, cut.position);
      const double squared_distance = compute_dot(offset, offset);
      const double value = cut.loss + compute_dot(cut.gradient, offset) + squared_distance;
      cut.subgradient = add_scaled(cut.gradient, 2, offset);
      cut.error = std::max(std::abs(loss_ - value), distance_penalty * squared_distance);
      cut.weight = &cut == &cuts_.back() ? 1 : 0;
    }
    Vector sum = cuts_.back().subgradient;
    double error = cuts_.back().error;
    const auto compute_derivative = [&](const Cut& cut) {
      return step_size / 2 * compute_dot(sum, cut.subgradient) + cut.error;
    };
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      Cut& to = *std::ranges::min_element(cuts_, {}, compute_derivative);
      Cut& from = *std::ranges::max_element(cuts_, {}, [&](const Cut& cut) {
        return cut.weight > 0 ? compute_derivative(cut) : -infinity;
      });
      const double gap = compute_derivative(from) - compute_derivative(to);
      if (!(gap > radius_ * radius_ / 1024)) {
        break;
      }
      const Vector change = add_scaled(to.subgradient, -1, from.subgradient);
      const double moved = std::min(from.weight, 2 * gap / step_size / compute_dot(change, change));
      from.weight -= moved;
      to.weight += moved;
      sum = add_scaled(std::move(sum), moved, change);
      error += moved * (to.error - from.error);
    }
    return {std::move(sum), std::max(error, 0.0)};
  }

  const Problem& problem_;
  const Linearisation& local_;
  // The change of the parameters for a unit change of each coordinate.
  std::vector<Vector> directions_;
  std::vector<Spacing> spacings_;
  std::vector<Cut> cuts_;
  Vector position_;
  double loss_;
  // The shortest distance over which the loss changes by clearly more than its rounding error.
  double radius_;
};

}  // namespace

BundleResult minimize_by_bundle(const Problem& problem, const Linearisation& local) {
  return BundleMethod(problem, local).run();
}

}  // namespace isograd::regression::curve
