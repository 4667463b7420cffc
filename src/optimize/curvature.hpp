#pragma once

#include <span>
#include <vector>

#include "optimize/archive.hpp"

namespace isograd::optimize {

// L-BFGS's picture of the inverse Hessian H, from the last few steps and their changes of gradient.
class Curvature {
 public:
  bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  // Takes the two vectors and leaves others of the same size in their place. A pair without
  // positive curvature is passed over, which keeps H positive definite.
  void remember(std::vector<double>& step, std::vector<double>& change);

  // vector ← H·vector, by Nocedal's two-loop recursion. There must be a pair.
  void multiply(std::span<double> vector) const;

  void exchange(Archive& archive, std::size_t size);

 private:
  static constexpr std::size_t capacity = 10;

  struct Pair {
    std::vector<double> step;
    std::vector<double> change;
    double product = 0;
  };

  // The oldest comes first.
  std::vector<Pair> pairs_;
};

}  // namespace isograd::optimize
