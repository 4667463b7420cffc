#include <algorithm>
#include <cmath>
#include <string>

#include <isograd/error.hpp>
#include <isograd/gradient.hpp>

#include "data/masked_source.hpp"
#include "regression/checks.hpp"
#include "regression/sums.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/scratch.hpp"

namespace isograd {
namespace {

using regression::flatten;
using regression::Mean;

data::Selection chosen_rows(const data::Source& source, const GradientOptions& options) {
  const std::size_t rows = source.shape().rows;
  regression::require_rows(options.rows ? options.rows->size() : rows);
  if (!options.rows) {
    return data::Selection::all(source);
  }
  const std::uint64_t largest = *std::max_element(options.rows->begin(), options.rows->end());
  if (largest >= rows) {
    throw ArgumentError("row index " + std::to_string(largest) + " was chosen, but the data has " +
                        std::to_string(rows) + " rows");
  }
  return {{0, options.rows->size(), options.rows->data()}};
}

double to_means(const double* sums, const Parameters& point, Loss loss, Parameters& gradient) {
  const std::size_t features = point.weights.size();
  const double* after = sums + features;
  const Mean mean(loss, after[kernels::weight_sum]);
  gradient.weights.resize(features);
  for (std::size_t feature = 0; feature < features; ++feature) {
    gradient.weights[feature] = mean.gradient(sums[feature]);
  }
  gradient.intercept =
      point.intercept ? std::optional(mean.gradient(after[kernels::intercept_sum])) : std::nullopt;
  return mean.loss(after[kernels::squares_sum]);
}

// Calls find_sums(pass) to fill `sums`. A row of weight 0 can spoil them only by making them NaN,
// so such rows are masked only then, and a pass over finite data costs nothing more.
template <class FindSums>
void sum_chosen_rows(const Engine& engine, const data::Source& source,
                     const GradientOptions& options, std::span<const double> sums,
                     const FindSums& find_sums) {
  const data::Selection selection = chosen_rows(source, options);
  find_sums(data::Pass{engine, source, data::as_given, selection});
  if (source.shape().weighted &&
      std::ranges::any_of(sums, [](double sum) { return std::isnan(sum); })) {
    const data::MaskedSource masked(engine, source);
    find_sums(data::Pass{engine, masked.get_rows(), data::as_given, selection});
  }
}

// One point, whose sums come from find_sums(pass, point, sums).
template <class FindSums>
double evaluate(const Engine& engine, const Data& data, const Parameters& parameters,
                Parameters& gradient, const GradientOptions& options, const FindSums& find_sums) {
  double loss = 0;
  data::with_source(data, [&](const data::Source& source) {
    regression::require_one_target(source.shape());
    const std::size_t width = regression::sums_width(source);
    const runtime::Scratch scratch(2 * width * sizeof(double));
    auto* point = scratch.as<double>();
    flatten(parameters, source.shape().features, point);
    sum_chosen_rows(engine, source, options, {point + width, width},
                    [&](const data::Pass& pass) { find_sums(pass, point, point + width); });
    loss = to_means(point + width, parameters, options.loss, gradient);
  });
  return loss;
}

void require_axis(const Axis& axis, const Parameters& centre) {
  constexpr std::size_t max_points = 4096;
  if (axis.parameter >= centre.weights.size() + (centre.intercept ? 1 : 0)) {
    throw ArgumentError("a landscape's axis names parameter " + std::to_string(axis.parameter) +
                        ", which the model does not have");
  }
  if (axis.points < 2 || axis.points > max_points) {
    throw ArgumentError("a landscape's axis needs from 2 to 4096 points");
  }
}

void move_along(const Axis& axis, std::size_t point, Parameters& parameters) {
  const double share = static_cast<double>(point) / static_cast<double>(axis.points - 1);
  const double value = (1 - share) * axis.low + share * axis.high;
  if (axis.parameter < parameters.weights.size()) {
    parameters.weights[axis.parameter] = value;
  } else {
    parameters.intercept = value;
  }
}

}  // namespace

double mse_gradient(const Engine& engine, const Data& data, const Parameters& parameters,
                    Parameters& gradient, const GradientOptions& options) {
  return evaluate(engine, data, parameters, gradient, options,
                  [](const data::Pass& pass, const double* point, double* sums) {
                    regression::target_sums(pass, point, 0, sums);
                  });
}

double numerical_mse_gradient(const Engine& engine, const Data& data, const Parameters& parameters,
                              Parameters& gradient, const Perturbation& perturbation,
                              const GradientOptions& options) {
  return evaluate(engine, data, parameters, gradient, options,
                  [&](const data::Pass& pass, const double* point, double* sums) {
                    regression::numerical_sums(pass, point, 0, perturbation, sums);
                  });
}

double mse(const Engine& engine, const Data& data, const Parameters& parameters,
           const GradientOptions& options) {
  Parameters gradient;
  return mse_gradient(engine, data, parameters, gradient, options);
}

std::vector<Evaluation> mse_gradients(const Engine& engine, const Data& data,
                                      std::span<const Parameters> points,
                                      const GradientOptions& options) {
  std::vector<Evaluation> results(points.size());
  data::with_source(data, [&](const data::Source& source) {
    const Shape& shape = source.shape();
    if (shape.targets != 1 && shape.targets != points.size()) {
      throw ArgumentError("the data has " + std::to_string(shape.targets) + " targets for " +
                          std::to_string(points.size()) + " points; give one, or one for each");
    }
    const std::size_t width = regression::sums_width(source);
    std::vector<double> flat(points.size() * (shape.features + 1));
    std::vector<double> sums(points.size() * width);
    for (std::size_t index = 0; index < points.size(); ++index) {
      flatten(points[index], shape.features, &flat[index * (shape.features + 1)]);
    }
    sum_chosen_rows(engine, source, options, sums, [&](const data::Pass& pass) {
      regression::gradient_sums(pass, flat.data(), points.size(), shape.targets > 1, sums.data());
    });
    for (std::size_t index = 0; index < points.size(); ++index) {
      results[index].loss =
          to_means(&sums[index * width], points[index], options.loss, results[index].gradient);
    }
  });
  return results;
}

std::vector<double> mse_landscape(const Engine& engine, const Data& data, const Parameters& centre,
                                  const Axis& across, const Axis& down,
                                  const GradientOptions& options) {
  const runtime::FloatMode mode;
  regression::require_one_target(data.shape());
  require_axis(across, centre);
  require_axis(down, centre);
  if (across.parameter == down.parameter) {
    throw ArgumentError("a landscape's two axes name the same parameter");
  }
  constexpr std::size_t points_per_pass = 1024;
  const std::size_t total = across.points * down.points;
  std::vector<double> losses;
  while (losses.size() < total) {
    std::vector<Parameters> points(std::min(points_per_pass, total - losses.size()), centre);
    for (std::size_t index = 0; index < points.size(); ++index) {
      move_along(across, (losses.size() + index) % across.points, points[index]);
      move_along(down, (losses.size() + index) / across.points, points[index]);
    }
    for (const Evaluation& evaluation : mse_gradients(engine, data, points, options)) {
      losses.push_back(evaluation.loss);
    }
  }
  return losses;
}

}  // namespace isograd
