#include "regression/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/contract.hpp"
#include "kernels/workspace.hpp"
#include "optimize/settings.hpp"
#include "optimize/vectors.hpp"
#include "regression/settings.hpp"
#include "runtime/scratch.hpp"

namespace isograd::regression {
namespace {

using Gradient = runtime::FunctionRef<void(std::span<const double>, std::span<double>)>;

// Power iteration on H·v = gradient(v) − gradient(0). It approaches from below, which the rates
// allow for: plain descent is stable up to twice the rate that this gives.
double largest_eigenvalue(std::size_t size, Gradient gradient) {
  constexpr int iterations = 12;
  std::vector<double> direction(size);
  std::vector<double> at_zero(size);
  std::vector<double> product(size);
  gradient(direction, at_zero);
  for (std::size_t index = 0; index < size; ++index) {
    product[index] = static_cast<double>(data::hash(0, index) >> 11) * 0x1p-53 - 0.4;
  }
  double length = optimize::norm(product);
  for (int iteration = 0; iteration < iterations && length > 0; ++iteration) {
    std::transform(product.begin(), product.end(), direction.begin(),
                   [&](double value) { return value / length; });
    gradient(direction, product);
    optimize::add_scaled(product, -1, at_zero);
    length = optimize::norm(product);
  }
  // With nothing but columns of zeros any rate is safe, and a sample may have no weight at all.
  return length > 0 ? length : 1;
}

// An estimate of the most that a leaf adds to the curvature of half the MSE: by its mean's distance
// from that of all the rows, and by the columns that are much larger in it than elsewhere.
double largest_leaf_excess(const data::Pass& pass, const Summary& all, double mean_weight) {
  const std::size_t terms = pass.source.shape().features;
  const std::size_t width = (all.weight_column() + 1) * kernels::summary_per_column;
  const auto summary = pass.source.kernels(pass.engine).summary;
  const double usual_weight = contract::leaf_rows * mean_weight;
  const auto measure = [&](const kernels::Rows& leaf, std::size_t, double* excess, void* scratch) {
    const runtime::Scratch memory(width * sizeof(double));
    auto* sums = memory.as<double>();
    summary(leaf, sums, scratch);
    const double weight = sums[width - kernels::summary_per_column + kernels::column_sum];
    *excess = std::max(0.0, weight / usual_weight - 2);
    for (std::size_t term = 0; weight > 0 && term < terms; ++term) {
      const double* own = sums + term * kernels::summary_per_column;
      const double shift = own[kernels::column_sum] / weight - all.mean(term);
      *excess += std::max(weight / usual_weight * shift * shift,
                          own[kernels::column_squares] / usual_weight - 2 * all.mean_square(term));
    }
  };
  const auto keep_larger = [](double* into, const double* from, std::size_t) {
    *into = std::max(*into, *from);
  };
  double largest = 0;
  data::reduce_leaves(pass,
                      {{1, keep_larger},
                       4,
                       [](const kernels::Rows& rows) { return kernels::slab_bytes(rows); },
                       measure},
                      &largest);
  return largest;
}

}  // namespace

double Curvature::of_batch(std::size_t batch_size) const {
  const auto rows = static_cast<double>(batch_size);
  const double of_run = whole + leaf_excess * std::max(1.0, contract::leaf_rows / rows);
  const double of_sample = (whole * (rows - 1) + row) / rows;
  return leaf_excess == 0 ? of_sample : std::max(of_sample, std::min(row, of_run));
}

Curvature measure_curvature(MomentsObjective& objective) {
  double value = 0;
  return {largest_eigenvalue(objective.size(), [&](auto point, auto gradient) {
    objective.evaluate(point, {&value, 1}, gradient);
  })};
}

Curvature measure_curvature(StreamObjective& objective, const Input& input, const Space& space,
                            Loss loss, const FitSettings& settings) {
  constexpr std::size_t sample_rows = 64 * contract::leaf_rows;
  const std::size_t rows = input.source.shape().rows;
  const double factor = 2 * loss_scale(loss);
  const double intercept = space.coordinates().intercept() ? 1 : 0;

  const data::Pass pass = input.pass(space.coordinates().frame());
  const Summary summary(pass);
  const double mean_weight = summary.total_weight() / static_cast<double>(rows);
  const double row = factor *
                     (summary.largest_row() + intercept * summary.high(summary.weight_column())) /
                     mean_weight;

  const auto order = data::RowOrder::shuffled(rows, contract::leaf_rows, 0);
  const bool sampled = rows > sample_rows;
  const auto sample =
      sampled ? data::Selection{{0, sample_rows}, &order} : data::Selection::all(input.source);
  double value = 0;
  double whole = largest_eigenvalue(objective.size(), [&](auto point, auto gradient) {
    objective.evaluate_on(sample, point, {&value, 1}, gradient);
  });
  if (sampled) {
    // Rows that the sample missed fill at most a sixteenth of the leaves, as a rule, and no
    // eigenvalue exceeds the trace.
    double trace = factor * intercept;
    for (std::size_t term = 0; term < space.coordinates().terms(); ++term) {
      trace += factor * summary.mean_square(term);
    }
    whole = std::max(factor, std::min(trace, whole + row / 16));
  }
  return {
      whole, std::max(row, whole),
      batches_neighbours(settings) ? factor * largest_leaf_excess(pass, summary, mean_weight) : 0};
}

std::optional<double> safe_rate(const FitSettings& settings, double curvature, bool has_l1) {
  const bool stochastic = is_stochastic(settings);
  const bool can_search = !stochastic && !has_l1 && settings.schedule == Schedule::constant;
  if (settings.optimizer == Optimizer::lbfgs ||
      (optimize::is_adaptive(settings.optimizer) && can_search)) {
    return std::nullopt;
  }
  switch (settings.optimizer) {
    case Optimizer::momentum:
    case Optimizer::nesterov:
      // Momentum multiplies the noise of batches tenfold; full gradients have none.
      return (stochastic ? 0.1 : 0.8) / curvature;
    case Optimizer::adagrad:
      // The adaptive rules move each parameter by about the rate, and the parameters are of
      // order 1.
      return 0.5;
    case Optimizer::rmsprop:
    case Optimizer::adam:
      return settings.batch_size < 16 ? 0.003 : 0.02;
    default:
      return 1 / curvature;
  }
}

std::uint64_t stochastic_epochs(std::size_t rows, std::size_t batch_size, double curvature) {
  constexpr double usual_epochs = 100;
  constexpr double least_steps = 3000;
  const double steps_per_epoch =
      std::ceil(static_cast<double>(rows) / static_cast<double>(batch_size));
  // Large data needs few epochs: enough rows to average out the noise, and enough steps at a rate
  // of 1/curvature to cross a long valley.
  const double enough =
      std::max(1e7 / static_cast<double>(rows), 1000 * curvature / steps_per_epoch);
  return static_cast<std::uint64_t>(
      std::ceil(std::max(std::min(enough, usual_epochs), least_steps / steps_per_epoch)));
}

}  // namespace isograd::regression
