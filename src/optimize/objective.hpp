#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace isograd::optimize {

// What the descent loop minimises, without its penalties. Several runs share each evaluation, so
// `points` and `gradients` hold values.size() vectors of size() numbers, one after another.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual std::size_t size() const = 0;

  virtual void evaluate(std::span<const double> points, std::span<double> values,
                        std::span<double> gradients) = 0;

  // The number that the tolerance is compared with; by default the gradient's Euclidean norm.
  virtual double stationarity(std::span<const double> point,
                              std::span<const double> gradient) const;

  // The relative rounding error of a value, below which a line search cannot tell two apart.
  virtual double value_precision() const { return 0x1p-52; }

  // A quadratic's gradient is linear along a line, so one trial gives a line search the exact
  // minimum and the gradient there, and L-BFGS needs as few evaluations as conjugate gradients.
  // `stationarity` is then also asked about points that do not become iterates.
  virtual bool is_quadratic() const { return false; }

  // A point as histories and callbacks show it, for objectives that work in other coordinates.
  virtual std::vector<double> reported(std::span<const double> point) const {
    return {point.begin(), point.end()};
  }
};

// An objective that is a mean over batches. Steps count from 0 across epochs.
class StochasticObjective : public Objective {
 public:
  virtual std::uint64_t steps_per_epoch() const = 0;

  virtual void evaluate_batch(std::uint64_t step, std::span<const double> points,
                              std::span<double> values, std::span<double> gradients) = 0;

  // The factor on the rate of each epoch's last step, for a short last batch.
  virtual double last_batch_share() const { return 1; }

  // Whether take_plain_steps is there.
  virtual bool fuses_plain_steps() const = 0;

  // Takes one plain step for each rate, all within one epoch, with the bits of evaluate_batch and
  //   g[j] = g[j] + (2·l2[j])·point[j]   (unless l2 is empty)
  //   point[j] = point[j] − rate·g[j]
  // and adds each batch's value to value_sum in turn.
  virtual void take_plain_steps(std::uint64_t first_step, std::span<const double> rates,
                                std::span<const double> l2, std::span<double> point,
                                double& value_sum) = 0;
};

}  // namespace isograd::optimize
