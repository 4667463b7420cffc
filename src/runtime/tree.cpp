#include "runtime/tree.hpp"

#include <algorithm>
#include <bit>

#include "runtime/parallel.hpp"
#include "runtime/scratch.hpp"

namespace isograd::runtime {
namespace {

// Handing a subtree to another thread costs about as much as reading this many bytes.
constexpr std::size_t least_subtree_cost = std::size_t{48} << 10;

void subtree(const Reduction& reduction, std::size_t first, std::size_t count,
             PushLeaves push_leaves, double* result) {
  const Scratch stack(Tree::stack_size(reduction, count) * sizeof(double));
  Tree tree(reduction, result, stack.as<double>());
  push_leaves(first, count, tree);
  tree.finish();
}

// Many subtrees for each thread even out the load, but each keeps a partial result until the end.
std::size_t subtree_leaves(const Engine& engine, std::size_t leaves, std::size_t leaf_cost,
                           const Reduction& reduction) {
  const std::size_t per_thread = std::clamp<std::size_t>((1 << 20) / reduction.width, 4, 64);
  return std::bit_ceil(std::max({leaves / (engine.threads() * per_thread),
                                 least_subtree_cost / 2 / leaf_cost, std::size_t{1}}));
}

}  // namespace

std::size_t Tree::stack_size(const Reduction& reduction, std::size_t leaves) {
  return static_cast<std::size_t>(std::bit_width(leaves - 1)) * reduction.width;
}

bool worth_threads(std::size_t leaves, std::size_t leaf_cost) {
  return leaves > 1 && std::min(leaves, least_subtree_cost) * leaf_cost >= 8 * least_subtree_cost;
}

void reduce(const Engine& engine, std::size_t leaves, std::size_t leaf_cost,
            const Reduction& reduction, PushLeaves push_leaves, double* result) {
  if (engine.threads() == 1 || !worth_threads(leaves, leaf_cost)) {
    subtree(reduction, 0, leaves, push_leaves, result);
    return;
  }

  const std::size_t size = subtree_leaves(engine, leaves, leaf_cost, reduction);
  const std::size_t count = (leaves + size - 1) / size;
  // Whole cache lines, so that no two threads write to the same one.
  const std::size_t stride = (reduction.width + 7) / 8 * 8;
  const Scratch scratch(count * stride * sizeof(double));
  auto* roots = scratch.as<double>();
  parallel_for(engine, count, [&](std::size_t index) {
    const std::size_t first = index * size;
    subtree(reduction, first, std::min(size, leaves - first), push_leaves, roots + index * stride);
  });
  for (std::size_t gap = 1; gap < count; gap *= 2) {
    for (std::size_t left = 0; left + gap < count; left += 2 * gap) {
      reduction.merge(roots + left * stride, roots + (left + gap) * stride, reduction.width);
    }
  }
  std::copy_n(roots, reduction.width, result);
}

}  // namespace isograd::runtime
