#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <isograd/fit.hpp>

#include "data/batches.hpp"
#include "optimize/objective.hpp"
#include "regression/coordinates.hpp"
#include "regression/direct.hpp"
#include "regression/statistics.hpp"
#include "regression/sums.hpp"

// The MSE as something to descend on. A descent's point holds, for each target in turn, the weights
// of the terms and then the intercept if there is one. Its value is the sum of the targets' losses.
namespace isograd::regression {

// What both objectives know of their points.
class Space {
 public:
  explicit Space(Coordinates coordinates) : coordinates_(std::move(coordinates)) {}

  const Coordinates& coordinates() const { return coordinates_; }
  std::size_t per_target() const {
    return coordinates_.terms() + (coordinates_.intercept() ? 1 : 0);
  }
  std::size_t size() const { return coordinates_.targets() * per_target(); }

  // One target's part of a point, as the coordinates take it.
  ExactPoint part(std::span<const double> point, std::size_t target) const;
  Model model(std::span<const double> point, std::size_t target) const {
    return coordinates_.to_model(part(point, target), target);
  }
  std::vector<double> reported(std::span<const double> point) const;

  // From now on, stationarity is the norm that the gradient would have if the terms and the targets
  // were standardised, which does not depend on their units. `l2` is a penalty on the MSE.
  void measure_without_units(const ColumnStatistics& statistics, double l2);
  bool is_unit_free() const { return !spreads_.empty(); }
  // Of a term or a target, in the coordinates, when the measure is unit-free.
  double spread(std::size_t column) const { return spreads_[column]; }

  double stationarity(std::span<const double> gradient) const;

 private:
  Coordinates coordinates_;
  std::vector<double> means_;
  std::vector<double> spreads_;
};

// Reads the rows on every step.
class StreamObjective final : public optimize::StochasticObjective {
 public:
  // `mean_weight` is in the source's units.
  StreamObjective(const Input& input, const Space& space, const FitOptions& options,
                  const FitSettings& settings, double mean_weight);

  std::size_t size() const override { return space_.size(); }
  void evaluate(std::span<const double> points, std::span<double> values,
                std::span<double> gradients) override;
  double stationarity(std::span<const double> point,
                      std::span<const double> gradient) const override;
  double value_precision() const override;
  bool is_quadratic() const override { return true; }
  std::vector<double> reported(std::span<const double> point) const override {
    return space_.reported(point);
  }

  std::uint64_t steps_per_epoch() const override { return batches_.steps_per_epoch(); }
  void evaluate_batch(std::uint64_t step, std::span<const double> points, std::span<double> values,
                      std::span<double> gradients) override;
  double last_batch_share() const override { return last_batch_share_; }
  bool fuses_plain_steps() const override;
  void take_plain_steps(std::uint64_t first_step, std::span<const double> rates,
                        std::span<const double> l2, std::span<double> point,
                        double& value_sum) override;

  // As evaluate, over some of the rows.
  void evaluate_on(const data::Selection& rows, std::span<const double> points,
                   std::span<double> values, std::span<double> gradients);

 private:
  const double* kernel_points(std::span<const double> points);
  void find_sums(const data::Pass& pass, std::span<const double> points);
  void take_means(const Mean& mean, std::span<double> values, std::span<double> gradients) const;
  Mean batch_mean(std::size_t rows) const;

  Input input_;
  const Space& space_;
  Loss loss_;
  std::optional<Perturbation> perturbation_;
  double last_batch_share_;
  double mean_weight_;
  data::Batches batches_;
  std::vector<double> padded_points_;
  std::vector<double> sums_;
};

// Steps in O(terms²), whatever the rows. The loss is taken about the least-squares point,
//   loss = least + δᵀ·C·δ + (mean residual)²,  δ = weights − best weights,
// which stays accurate near a perfect fit.
class MomentsObjective final : public optimize::Objective {
 public:
  // `best` is the unpenalised solution, with the terms as its features.
  MomentsObjective(const DirectSolution& best, const Space& space, Loss loss, bool penalised);

  std::size_t size() const override { return space_.size(); }
  void evaluate(std::span<const double> points, std::span<double> values,
                std::span<double> gradients) override;
  double stationarity(std::span<const double> point,
                      std::span<const double> gradient) const override;
  bool is_quadratic() const override { return true; }
  std::vector<double> reported(std::span<const double> point) const override {
    return space_.reported(point);
  }

 private:
  struct Target {
    ExactPoint best_weights;
    double least;
    double mean;
  };

  DoubleDouble distance(const Target& target, std::span<const double> point,
                        std::size_t term) const {
    return DoubleDouble{point[term], 0} - target.best_weights[term];
  }

  // Fills `pulls` with C·δ, and returns δᵀ·C·δ.
  double pull_back(const Target& target, std::span<const double> point, std::span<double> pulls);

  const Space& space_;
  double loss_scale_;
  bool penalised_;
  // All in the space's coordinates.
  std::vector<double> covariance_;
  // The same, only where the best weights are so large that C·δ cancels beyond the digits of
  // double.
  ExactPoint exact_covariance_;
  std::vector<double> means_;
  std::vector<Target> targets_;
  std::vector<double> distances_;
  ExactPoint exact_distances_;
};

}  // namespace isograd::regression
