#include "regression/sums.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <isograd/error.hpp>

#include "kernels/workspace.hpp"
#include "runtime/scratch.hpp"

namespace isograd::regression {
namespace {

using kernels::Rows;

// The rows with only one of their targets. A frame lists every target, so it is cut down too.
class OneTarget {
 public:
  OneTarget(const data::Pass& pass, std::size_t target) : source_(pass.source), target_(target) {
    const Shape& shape = pass.source.shape();
    if (target != 0 && !pass.frame.empty()) {
      frame_ = pass.frame;
      frame_.centre[shape.features] = pass.frame.centre[shape.features + target];
      frame_.scale[shape.features] = pass.frame.scale[shape.features + target];
    }
  }

  Rows of(Rows leaf) const {
    leaf.y.data = source_.columns_of(leaf.y, target_, 1).data;
    if (!frame_.empty()) {
      frame_.apply_to(leaf);
    }
    return leaf;
  }

 private:
  const data::Source& source_;
  std::size_t target_;
  data::Frame frame_;
};

void batched_sums(const data::Pass& pass, const double* points, std::size_t count, bool own_targets,
                  double* sums) {
  const auto gradients = pass.source.kernels(pass.engine).gradients;
  data::reduce_leaves(pass,
                      {data::sum_of(pass.engine, count * sums_width(pass.source)), count,
                       [](const Rows& rows) { return kernels::gradients_bytes(rows); },
                       [&](const Rows& leaf, std::size_t, double* partial, void* scratch) {
                         gradients(leaf, points, count, own_targets, partial, scratch);
                       }},
                      sums);
}

// The same, with each leaf given to the kernel for one point again and again.
void repeated_sums(const data::Pass& pass, const double* points, std::size_t count,
                   bool own_targets, double* sums) {
  const auto gradient = pass.source.kernels(pass.engine).gradient;
  const std::size_t length = pass.source.shape().features + 1;
  const std::size_t width = sums_width(pass.source);
  std::vector<OneTarget> targets;
  for (std::size_t target = 0; own_targets && target < count; ++target) {
    targets.emplace_back(pass, target);
  }
  data::reduce_leaves(pass,
                      {data::sum_of(pass.engine, count * width), count,
                       [](const Rows& rows) { return kernels::gradient_bytes(rows); },
                       [&](const Rows& leaf, std::size_t, double* partial, void* scratch) {
                         for (std::size_t index = 0; index < count; ++index) {
                           gradient(own_targets ? targets[index].of(leaf) : leaf,
                                    points + index * length, partial + index * width, scratch);
                         }
                       }},
                      sums);
}

// The batched kernel needs enough points to fill its vectors, and enough rows and features to repay
// laying the points out. It also copies a standardised leaf, which very long rows cannot afford.
bool repays_batching(const data::Pass& pass, std::size_t count, bool own_targets) {
  const std::size_t features = pass.source.shape().features;
  // Apart, each target needs a frame that lists them all.
  const bool many_targets = own_targets && count > 64;
  return features <= 16384 &&
         (many_targets || (count > 4 && features > 5 && pass.selection.rows.count >= 8));
}

// The loss is quadratic, so a central difference has no truncation error and a long step only
// lessens the rounding. A forward difference balances the two.
double default_step(bool central, bool is_float) {
  if (central) {
    return is_float ? 0x1p-4 : 0x1p-10;
  }
  return is_float ? 0x1p-12 : 0x1p-26;
}

}  // namespace

void target_sums(const data::Pass& pass, const double* point, std::size_t target, double* sums) {
  const auto gradient = pass.source.kernels(pass.engine).gradient;
  const OneTarget one(pass, target);
  data::reduce_leaves(pass,
                      {data::sum_of(pass.engine, sums_width(pass.source)), 1,
                       [](const Rows& rows) { return kernels::gradient_bytes(rows); },
                       [&](const Rows& leaf, std::size_t, double* partial, void* scratch) {
                         if (target == 0) {
                           gradient(leaf, point, partial, scratch);
                         } else {
                           gradient(one.of(leaf), point, partial, scratch);
                         }
                       }},
                      sums);
}

void gradient_sums(const data::Pass& pass, const double* points, std::size_t count,
                   bool own_targets, double* sums) {
  const std::size_t features = pass.source.shape().features;
  const std::size_t width = sums_width(pass.source);
  if (count == 1) {
    target_sums(pass, points, 0, sums);
    return;
  }
  const auto find = repays_batching(pass, count, own_targets) ? batched_sums : repeated_sums;
  // Every level of the tree holds a partial result for each point of a pass.
  const std::size_t together = own_targets ? count : std::max<std::size_t>(16, (1 << 18) / width);
  for (std::size_t first = 0; first < count; first += together) {
    find(pass, points + first * (features + 1), std::min(together, count - first), own_targets,
         sums + first * width);
  }
}

void numerical_sums(const data::Pass& pass, const double* point, std::size_t target,
                    const Perturbation& perturbation, double* sums) {
  const std::size_t count = pass.source.shape().features + 1;
  const bool is_float = pass.source.is_float();
  const runtime::Scratch steps(2 * count * sizeof(double));
  auto* up = steps.as<double>();
  double* down = up + count;
  for (std::size_t index = 0; index < count; ++index) {
    const double step = perturbation.step.value_or(default_step(perturbation.central, is_float) *
                                                   std::max(1.0, std::abs(point[index])));
    // The step that the kernel really takes.
    up[index] = is_float ? static_cast<float>(step) : step;
    down[index] = perturbation.central ? -up[index] : 0;
  }
  if (perturbation.step && !(up[0] > 0 && std::isfinite(up[0]))) {
    throw ArgumentError("the numerical step must be a positive number of the data's type");
  }

  const auto differences = pass.source.kernels(pass.engine).differences;
  const OneTarget one(pass, target);
  data::reduce_leaves(pass,
                      {data::sum_of(pass.engine, sums_width(pass.source)), 2,
                       [](const Rows& rows) { return kernels::gradient_bytes(rows); },
                       [&](const Rows& leaf, std::size_t, double* partial, void* scratch) {
                         differences(one.of(leaf), point, up, down, partial, scratch);
                       }},
                      sums);
  for (std::size_t index = 0; index < count; ++index) {
    sums[index] /= 2 * (up[index] - down[index]);
  }
}

}  // namespace isograd::regression
