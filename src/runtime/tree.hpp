#pragma once

#include <cstddef>

#include <isograd/engine.hpp>

#include "runtime/function_ref.hpp"

// The contract's reduction tree: leaves combine pairwise, with the largest power of two on the
// left. Any aligned run of 2^k leaves is a subtree, whoever computes it.
namespace isograd::runtime {

struct Reduction {
  // The doubles in one partial result.
  std::size_t width;
  // Merges the right-hand partial result `from` into the left-hand one.
  void (*merge)(double* into, const double* from, std::size_t width);
};

// Builds the tree from a stream of leaves, like a binary counter.
class Tree {
 public:
  // `stack` holds stack_size(reduction, leaves) doubles.
  Tree(const Reduction& reduction, double* result, double* stack)
      : reduction_(reduction), result_(result), stack_(stack) {}

  static std::size_t stack_size(const Reduction& reduction, std::size_t leaves);

  // Where the next leaf's partial result goes.
  double* next() const { return slot(depth_); }

  void push() {
    ++depth_;
    for (std::size_t count = ++leaves_; count % 2 == 0; count /= 2) {
      merge_top();
    }
  }

  // Leaves the root in `result`.
  void finish() {
    while (depth_ > 1) {
      merge_top();
    }
  }

 private:
  double* slot(std::size_t depth) const {
    return depth == 0 ? result_ : stack_ + (depth - 1) * reduction_.width;
  }

  void merge_top() {
    --depth_;
    reduction_.merge(slot(depth_ - 1), slot(depth_), reduction_.width);
  }

  Reduction reduction_;
  double* result_;
  double* stack_;
  std::size_t depth_ = 0;
  std::size_t leaves_ = 0;
};

// Pushes `count` leaves from `first` on.
using PushLeaves = FunctionRef<void(std::size_t first, std::size_t count, Tree& tree)>;

// Whether leaves that each take as long as reading `leaf_cost` bytes from cache are shared out.
bool worth_threads(std::size_t leaves, std::size_t leaf_cost);

// The root over one or more leaves, each of about `leaf_cost`. Threads only schedule subtrees.
void reduce(const Engine& engine, std::size_t leaves, std::size_t leaf_cost,
            const Reduction& reduction, PushLeaves push_leaves, double* result);

}  // namespace isograd::runtime
