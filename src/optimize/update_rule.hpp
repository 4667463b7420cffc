#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <isograd/descent.hpp>

#include "optimize/archive.hpp"

namespace isograd::optimize {

// The first-order rules and what they remember of past gradients.
class UpdateRule {
 public:
  UpdateRule(Optimizer optimizer, std::size_t size);

  void apply(double rate, std::span<const double> gradient, std::span<double> point);

  // How far a steady unit gradient would have moved each coordinate in the last update. An L1
  // term must shrink at these rates for the rule to come to rest at the penalised minimum.
  void effective_rates(double rate, std::span<double> rates) const;

  // Forgets the direction of past gradients and keeps their size.
  void drop_momentum();

  void exchange(Archive& archive);

 private:
  Optimizer optimizer_;
  // Running sums or means of the gradient and of its square.
  std::vector<double> first_;
  std::vector<double> second_;
  // Adam's β₁ᵗ and β₂ᵗ.
  double first_power_ = 1;
  double second_power_ = 1;
};

}  // namespace isograd::optimize
