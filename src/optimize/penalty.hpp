#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "optimize/archive.hpp"
#include "optimize/descent.hpp"

namespace isograd::optimize {

// A run's L2 and L1 terms and its box.
class Penalty {
 public:
  Penalty(const Run& run, std::uint64_t steps_per_epoch);

  // Whether there is neither an L1 term nor a box.
  bool smooth() const { return run_.l1.empty() && !bounded(); }
  bool bounded() const { return !run_.lower.empty() || !run_.upper.empty(); }

  double value(std::span<const double> point) const;

  // g += (2·l2)·v
  void add_l2(std::span<const double> point, std::span<double> gradient) const;

  // The proximal step of the L1 term at the given rate for each coordinate.
  void shrink(std::span<const double> rates, std::span<double> point);

  void project(std::span<double> point) const;

  // Whether the box stops coordinate j, now at `position`, from moving along `direction`.
  bool blocks(std::size_t j, double position, double direction) const;

  // The least subgradient, projected on the box: zero exactly at a minimum.
  void least_subgradient(std::span<const double> point, std::span<const double> gradient,
                         std::span<double> least) const;

  void exchange(Archive& archive) { archive(credit_down_, credit_up_); }

 private:
  const Run& run_;
  double steps_per_epoch_;
  // L1 pull that is still to be spent on a positive and on a negative coordinate.
  std::vector<double> credit_down_;
  std::vector<double> credit_up_;
};

}  // namespace isograd::optimize
