#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <isograd/minimize.hpp>

#include "optimize/objective.hpp"

namespace isograd::optimize {

// A caller's function, with its own gradient or a numerical one. It counts the calls.
class Problem {
 public:
  Problem(const Function& function, const DerivativeOptions& options);
  Problem(const FunctionWithGradient& function, const DerivativeOptions& options);

  double value(std::span<const double> point);
  double evaluate(std::span<const double> point, std::span<double> gradient);

  // Whether the given finite-difference step is lost to rounding at a coordinate of `point`.
  bool has_vanishing_step(std::span<const double> point) const;

  // The relative rounding error of a value.
  double precision() const { return options_.precision.value_or(0x1p-52); }
  std::uint64_t evaluations() const { return evaluations_; }

 private:
  // One of the two is there.
  const Function* function_ = nullptr;
  const FunctionWithGradient* with_gradient_ = nullptr;
  const DerivativeOptions& options_;
  std::vector<double> unused_gradient_;
  std::uint64_t evaluations_ = 0;
};

// A problem as the loop sees it, for one run.
class ProblemObjective : public Objective {
 public:
  // With `by_distance`, stationarity is the relative distance that is left to go.
  ProblemObjective(Problem& problem, std::span<const double> start, bool by_distance);

  std::size_t size() const override { return start_.size(); }
  void evaluate(std::span<const double> points, std::span<double> values,
                std::span<double> gradients) override;
  double stationarity(std::span<const double> point,
                      std::span<const double> gradient) const override;
  double value_precision() const override { return problem_.precision(); }

  // The size against which each variable's error is measured: its own or, for one that ends near
  // zero, a small share of the largest that it has been.
  std::vector<double> scales(std::span<const double> point) const;

 private:
  double scale(std::size_t j, double position) const;
  double distance_left(std::span<const double> point, std::span<const double> gradient) const;

  Problem& problem_;
  std::span<const double> start_;
  bool by_distance_;
  // The loop shows each iterate to `stationarity` once, in order.
  mutable std::vector<double> last_point_;
  mutable std::vector<double> last_gradient_;
  mutable std::vector<double> extents_;
  mutable double largest_extent_ = 0;
};

// A problem in the variables v[j] / units[j]. A descent does not move the variable `fixed_index`.
class ScaledObjective : public Objective {
 public:
  ScaledObjective(Problem& problem, std::span<const double> units,
                  std::optional<std::size_t> fixed_index = {})
      : problem_(problem), units_(units), fixed_index_(fixed_index) {}

  std::size_t size() const override { return units_.size(); }
  double value_precision() const override { return problem_.precision(); }
  void evaluate(std::span<const double> points, std::span<double> values,
                std::span<double> gradients) override;
  std::vector<double> reported(std::span<const double> point) const override;

 private:
  Problem& problem_;
  std::span<const double> units_;
  std::optional<std::size_t> fixed_index_;
};

}  // namespace isograd::optimize
