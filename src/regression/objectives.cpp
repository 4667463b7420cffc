#include "regression/objectives.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/workspace.hpp"
#include "optimize/vectors.hpp"
#include "regression/cholesky.hpp"
#include "regression/settings.hpp"
#include "runtime/scratch.hpp"

namespace isograd::regression {
namespace {

// Whether a term's part of the best fit is hundreds of times the size of its target.
bool best_weights_cancel(const DirectSolution& best) {
  const std::size_t terms = best.coordinates.terms();
  for (std::size_t target = 0; best.covariance.is_exact() && target < best.points.size();
       ++target) {
    for (std::size_t term = 0; term < terms; ++term) {
      const double weight = best.points[target][term].high;
      if (weight * weight * best.covariance(term, term).high >
          1e5 * best.covariance(terms + target, terms + target).high) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

ExactPoint Space::part(std::span<const double> point, std::size_t target) const {
  ExactPoint own = exactly(point.subspan(target * per_target(), per_target()));
  own.resize(coordinates_.terms() + 1);
  return own;
}

std::vector<double> Space::reported(std::span<const double> point) const {
  if (coordinates_.frame().empty()) {
    return {point.begin(), point.end()};
  }
  std::vector<double> parameters;
  for (std::size_t target = 0; target < coordinates_.targets(); ++target) {
    const Model own = model(point, target);
    parameters.insert(parameters.end(), own.coefficients.begin(), own.coefficients.end());
    if (own.intercept) {
      parameters.push_back(*own.intercept);
    }
  }
  return parameters;
}

void Space::measure_without_units(const ColumnStatistics& statistics, double l2) {
  const std::vector<double> ridge = coordinates_.l2_by_term(l2);
  for (std::size_t column = 0; column < statistics.mean.size(); ++column) {
    const double scale = coordinates_.scale(column);
    const double mean = (statistics.mean[column] - coordinates_.centre(column)) * scale;
    const double spread = norm_of(statistics.spread(column, coordinates_.intercept()) * scale,
                                  column < ridge.size() ? std::sqrt(ridge[column]) : 0);
    // A constant column has no spread, so its size is its only unit.
    const double size = mean != 0 ? std::abs(mean) : 1;
    means_.push_back(mean);
    spreads_.push_back(spread != 0 ? spread : size);
  }
}

double Space::stationarity(std::span<const double> gradient) const {
  if (!is_unit_free()) {
    return optimize::norm(gradient);
  }
  const std::size_t terms = coordinates_.terms();
  double squares = 0;
  for (std::size_t target = 0; target < coordinates_.targets(); ++target) {
    const double* slopes = &gradient[target * per_target()];
    const double unit = spreads_[terms + target];
    const double intercept_slope = coordinates_.intercept() ? slopes[terms] / unit : 0;
    squares += intercept_slope * intercept_slope;
    for (std::size_t term = 0; term < terms; ++term) {
      const double slope = (slopes[term] / unit - means_[term] * intercept_slope) / spreads_[term];
      squares += slope * slope;
    }
  }
  return std::sqrt(squares);
}

StreamObjective::StreamObjective(const Input& input, const Space& space, const FitOptions& options,
                                 const FitSettings& settings, double mean_weight)
    : input_(input),
      space_(space),
      loss_(options.loss),
      last_batch_share_(regression::last_batch_share(settings, input.source.shape().rows)),
      mean_weight_(input.source.shape().weighted
                       ? mean_weight * space.coordinates().scale(input.source.shape().columns() - 1)
                       : 1),
      batches_(input.engine, input.source, settings.batch_size, settings.shuffle, options.seed) {
  if (settings.gradient == GradientMethod::numerical) {
    perturbation_ = {.step = options.step};
  }
}

// The kernels always take an intercept.
const double* StreamObjective::kernel_points(std::span<const double> points) {
  if (space_.coordinates().intercept()) {
    return points.data();
  }
  const std::size_t terms = space_.per_target();
  padded_points_.resize(points.size() / terms * (terms + 1));
  for (std::size_t index = 0; index * terms < points.size(); ++index) {
    std::copy_n(&points[index * terms], terms, &padded_points_[index * (terms + 1)]);
  }
  return padded_points_.data();
}

void StreamObjective::find_sums(const data::Pass& pass, std::span<const double> points) {
  const std::size_t targets = space_.coordinates().targets();
  const std::size_t length = space_.coordinates().terms() + 1;
  const std::size_t width = sums_width(pass.source);
  const std::size_t count = points.size() / space_.per_target();
  const double* first = kernel_points(points);
  sums_.resize(count * width);
  if (perturbation_) {
    for (std::size_t index = 0; index < count; ++index) {
      numerical_sums(pass, first + index * length, index % targets, *perturbation_,
                     &sums_[index * width]);
    }
  } else if (targets == 1) {
    gradient_sums(pass, first, count, false, sums_.data());
  } else {
    for (std::size_t index = 0; index < count; index += targets) {
      gradient_sums(pass, first + index * length, targets, true, &sums_[index * width]);
    }
  }
}

void StreamObjective::take_means(const Mean& mean, std::span<double> values,
                                 std::span<double> gradients) const {
  const std::size_t terms = space_.coordinates().terms();
  const std::size_t per_target = space_.per_target();
  const double* sums = sums_.data();
  double* gradient = gradients.data();
  for (double& value : values) {
    value = 0;
    for (std::size_t target = 0; target < space_.coordinates().targets(); ++target) {
      gradient = std::transform(sums, sums + per_target, gradient,
                                [mean](double sum) { return mean.gradient(sum); });
      value += mean.loss(sums[terms + kernels::squares_sum]);
      sums += terms + kernels::sums_after_features;
    }
  }
}

void StreamObjective::evaluate_on(const data::Selection& rows, std::span<const double> points,
                                  std::span<double> values, std::span<double> gradients) {
  find_sums({input_.engine, input_.source, space_.coordinates().frame(), rows}, points);
  take_means(Mean(loss_, sums_[space_.coordinates().terms() + kernels::weight_sum]), values,
             gradients);
}

void StreamObjective::evaluate(std::span<const double> points, std::span<double> values,
                               std::span<double> gradients) {
  evaluate_on(data::Selection::all(input_.source), points, values, gradients);
}

// Dividing by the expected weight, not the batch's own, keeps the gradient unbiased and finite.
Mean StreamObjective::batch_mean(std::size_t rows) const {
  return {loss_, static_cast<double>(rows) * mean_weight_};
}

void StreamObjective::evaluate_batch(std::uint64_t step, std::span<const double> points,
                                     std::span<double> values, std::span<double> gradients) {
  const auto [source, selection] = batches_.at(step);
  find_sums({input_.engine, source, space_.coordinates().frame(), selection}, points);
  take_means(batch_mean(selection.rows.count), values, gradients);
}

double StreamObjective::stationarity(std::span<const double> /*point*/,
                                     std::span<const double> gradient) const {
  return space_.stationarity(gradient);
}

double StreamObjective::value_precision() const {
  return input_.source.is_float() ? 0x1p-23 : 0x1p-52;
}

bool StreamObjective::fuses_plain_steps() const {
  const Coordinates& coordinates = space_.coordinates();
  return batches_.batch_size() == 1 && !perturbation_ && coordinates.targets() == 1 &&
         coordinates.terms() != 0;
}

void StreamObjective::take_plain_steps(std::uint64_t first_step, std::span<const double> rates,
                                       std::span<const double> l2, std::span<double> point,
                                       double& value_sum) {
  const Mean mean = batch_mean(1);
  padded_points_.assign(point.begin(), point.end());
  padded_points_.resize(space_.coordinates().terms() + 1);
  for (std::size_t done = 0; done < rates.size();) {
    const auto [source, selection] = batches_.at(first_step + done, rates.size() - done);
    kernels::Rows rows = source.fetch(input_.engine, selection.rows, nullptr);
    space_.coordinates().frame().apply_to(rows);
    const kernels::RowSteps steps{&rates[done], l2.empty() ? nullptr : l2.data(),
                                  mean.factor,  space_.coordinates().intercept(),
                                  mean.divisor, &value_sum};
    const runtime::Scratch scratch(kernels::row_steps_bytes(rows));
    source.kernels(input_.engine).row_steps(rows, steps, padded_points_.data(), scratch.as<void>());
    done += rows.count;
  }
  std::copy_n(padded_points_.begin(), point.size(), point.begin());
}

MomentsObjective::MomentsObjective(const DirectSolution& best, const Space& space, Loss loss,
                                   bool penalised)
    : space_(space), loss_scale_(loss_scale(loss)), penalised_(penalised) {
  const Coordinates& from = best.coordinates;
  const Coordinates& to = space.coordinates();
  const std::size_t terms = to.terms();
  const auto ratio = [&](std::size_t column) { return to.scale(column) / from.scale(column); };
  const auto mean = [&](std::size_t column) {
    return (from.centre(column) - to.centre(column)) * to.scale(column) +
           best.covariance.offset(column).high * ratio(column);
  };
  const bool cancels = best_weights_cancel(best);
  for (std::size_t i = 0; i < terms; ++i) {
    means_.push_back(mean(i));
    for (std::size_t j = 0; j < terms; ++j) {
      const DoubleDouble entry = best.covariance(i, j) * widened(ratio(i)) * widened(ratio(j));
      if (cancels) {
        exact_covariance_.push_back(entry);
      } else {
        covariance_.push_back(entry.high);
      }
    }
  }
  for (std::size_t target = 0; target < to.targets(); ++target) {
    const double unit = ratio(terms + target);
    Target& own =
        targets_.emplace_back(Target{{}, best.mse[target] * unit * unit, mean(terms + target)});
    for (std::size_t term = 0; term < terms; ++term) {
      own.best_weights.push_back(best.points[target][term] * DoubleDouble{unit / ratio(term), 0});
    }
  }
  distances_.resize(terms);
  exact_distances_.resize(terms);
}

double MomentsObjective::pull_back(const Target& target, std::span<const double> point,
                                   std::span<double> pulls) {
  const std::size_t terms = distances_.size();
  for (std::size_t term = 0; term < terms; ++term) {
    exact_distances_[term] = distance(target, point, term);
    distances_[term] = exact_distances_[term].high;
  }
  if (exact_covariance_.empty()) {
    double excess = 0;
    for (std::size_t term = 0; term < terms; ++term) {
      pulls[term] = optimize::dot({&covariance_[term * terms], terms}, distances_);
      excess += pulls[term] * distances_[term];
    }
    return excess;
  }
  DoubleDouble excess{0, 0};
  for (std::size_t term = 0; term < terms; ++term) {
    const DoubleDouble pull = dot(&exact_covariance_[term * terms], exact_distances_.data(), terms);
    pulls[term] = pull.high;
    excess = excess + pull * exact_distances_[term];
  }
  return excess.high;
}

void MomentsObjective::evaluate(std::span<const double> points, std::span<double> values,
                                std::span<double> gradients) {
  const std::size_t terms = distances_.size();
  const bool intercept = space_.coordinates().intercept();
  std::fill(values.begin(), values.end(), 0);
  for (std::size_t index = 0; index < values.size() * targets_.size(); ++index) {
    const Target& target = targets_[index % targets_.size()];
    const auto point = points.subspan(index * space_.per_target(), space_.per_target());
    const auto gradient = gradients.subspan(index * space_.per_target(), space_.per_target());
    const double mean_residual =
        intercept ? optimize::dot(means_, point.first(terms)) + (point[terms] - target.mean) : 0;
    const double excess = pull_back(target, point, gradient);
    for (std::size_t term = 0; term < terms; ++term) {
      gradient[term] = 2 * loss_scale_ * (gradient[term] + means_[term] * mean_residual);
    }
    if (intercept) {
      gradient[terms] = 2 * loss_scale_ * mean_residual;
    }
    values[index / targets_.size()] +=
        loss_scale_ * (target.least + std::max(excess, 0.0) + mean_residual * mean_residual);
  }
}

double MomentsObjective::stationarity(std::span<const double> point,
                                      std::span<const double> gradient) const {
  double result = space_.stationarity(gradient);
  // In a long, flat valley a small gradient proves nothing. Here the loss that is still to be
  // gained is known, as half the gradient times the distance, so it must be small too.
  for (std::size_t target = 0; space_.is_unit_free() && !penalised_ && target < targets_.size();
       ++target) {
    const std::size_t terms = distances_.size();
    const auto own = point.subspan(target * space_.per_target());
    const double* slopes = &gradient[target * space_.per_target()];
    const double intercept_slope = space_.coordinates().intercept() ? slopes[terms] : 0;
    double excess = 0;
    for (std::size_t term = 0; term < terms; ++term) {
      excess += (slopes[term] - means_[term] * intercept_slope) *
                distance(targets_[target], own, term).high;
    }
    const double unit = space_.spread(terms + target);
    result = std::max(result, excess / unit / unit);
  }
  return result;
}

}  // namespace isograd::regression
