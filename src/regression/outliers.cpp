#include "regression/outliers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <string>

#include <isograd/error.hpp>

#include "data/inspect.hpp"
#include "regression/scoring.hpp"

namespace isograd::regression {
namespace {

// How far a model's measured MSE may be from the reported one: relative to that MSE and, for
// perfect fits, to the target's variance over the rows without outliers.
constexpr double mse_tolerance = 1e-6;
constexpr double variance_tolerance = 1e-12;

// From this size, a value can make columns of order 1 look dependent.
constexpr double min_fill_value = 1e12;

template <Scalar T>
std::string format_shortest(T value) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr};
}

std::string describe_outlier(const Input& input, const data::Outlier& outlier) {
  const Shape& shape = input.source.shape();
  const Shape& original_shape = input.origin.shape();
  // A source of terms, or of a subset of the columns, has other column indices than the names.
  const bool is_named =
      shape.features == original_shape.features && shape.targets == original_shape.targets;
  return data::describe_row(input.source, outlier.row) + ": " +
         (is_named ? data::describe_column(shape, input.feature_names, outlier.column)
                   : "a value") +
         " is " +
         (input.source.is_float() ? format_shortest(static_cast<float>(outlier.value))
                                  : format_shortest(outlier.value));
}

[[noreturn]] void throw_outlier_error(const std::string& description) {
  throw DataError(
      description +
      ", so much larger than in other rows that coefficients in double precision cannot "
      "reach the least MSE; remove such rows or, if the value marks missing data, "
      "pass it to --na-values");
}

bool is_nearly_perfect_fit(const DirectSolution& solution) {
  const Coordinates& coordinates = solution.coordinates;
  for (std::size_t target = 0; target < coordinates.targets(); ++target) {
    const double mean_square = solution.covariance.mean_square(coordinates.terms() + target);
    if (solution.mse[target] < 1e-14 * mean_square) {
      return true;
    }
  }
  return false;
}

bool is_ill_conditioned(const DirectSolution& solution) {
  // An outlier maps the other rows to one end of the range, where even powers are constant.
  return solution.equations->has_small_pivot() ||
         std::ranges::any_of(solution.equations->dependences(), [&](const Dependence& dependence) {
           return dependence.surplus_power && !solution.coordinates.is_omitted(dependence.term);
         });
}

bool has_reported_mse(const Input& input, const DirectSolution& solution,
                      const ColumnStatistics& inlier_statistics) {
  const Coordinates& coordinates = solution.coordinates;
  for (std::size_t target = 0; target < coordinates.targets(); ++target) {
    const std::size_t column = coordinates.terms() + target;
    const double deviation = inlier_statistics.deviation[column];
    const double spread = deviation != 0 ? deviation : std::abs(inlier_statistics.mean[column]);
    const double unit = squaring_unit(spread);
    const double ratio = unit / coordinates.target_scale(target);
    const double reported = solution.mse[target] * ratio * ratio;
    const double measured =
        model_mse(input.engine, input.source, coordinates.to_model(solution.points[target], target),
                  target, unit);
    const double tolerance =
        mse_tolerance * reported + variance_tolerance * (spread * unit) * (spread * unit);
    if (!(std::abs(measured - reported) <= tolerance)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Outliers::Outliers(const Input& input, std::span<const double> column_magnitudes,
                   const OutlierThresholds& thresholds)
    : input_(input), limits_(data::estimate_typical_magnitudes(input.engine, input.source)) {
  for (double& limit : limits_) {
    limit = std::max(limit * thresholds.min_ratio, thresholds.min_magnitude);
  }
  if (!std::ranges::equal(column_magnitudes, limits_, std::less_equal())) {
    largest_ = data::find_largest_outlier(input.engine, input.source, limits_);
  }
  // Tiny values, such as the tails of Gaussian features, make most rows exceed the limits.
  if (largest_ && 2 * largest_->row_count > input.count_unmasked_rows() && !has_fill_value()) {
    largest_.reset();
  }
}

bool Outliers::has_fill_value() const {
  return largest_ && std::abs(largest_->value) >= min_fill_value;
}

void Outliers::throw_precision_error() const {
  throw_outlier_error(describe_outlier(input_, largest_.value()));
}

void RunningOutlier::add_chunk(const Input& chunk, const Summary& summary, std::size_t first_row) {
  constexpr std::size_t max_sampled_rows = 256;
  const std::size_t column_count = summary.weight_column();
  if (sampled_row_count_ < max_sampled_rows) {
    typical_magnitudes_.resize(column_count, HUGE_VAL);
    std::ranges::transform(typical_magnitudes_,
                           data::estimate_typical_magnitudes(chunk.engine, chunk.source),
                           typical_magnitudes_.begin(), std::ranges::min);
    sampled_row_count_ += chunk.count_unmasked_rows();
  }
  double max_magnitude = 0;
  for (std::size_t column = 0; column < column_count; ++column) {
    max_magnitude = std::max({max_magnitude, -summary.low(column), summary.high(column)});
  }
  if (max_magnitude / 2 > std::abs(largest_.value)) {
    const std::vector<double> limits(column_count, max_magnitude / 2);
    largest_ = data::find_largest_outlier(chunk.engine, chunk.source, limits).value();
    largest_.row += first_row;
    description_ = describe_outlier(chunk, largest_);
  }
}

void RunningOutlier::require_no_precision_loss(const DirectSolution& solution) const {
  if (std::abs(largest_.value) / min_fill_value >
          std::max(1.0, typical_magnitudes_[largest_.column]) &&
      is_ill_conditioned(solution)) {
    throw_outlier_error(description_);
  }
}

bool has_spurious_dependence(const DirectSolution& solution,
                             const DirectSolution& subset_solution) {
  const NormalEquations& all = *solution.equations;
  const NormalEquations& subset = *subset_solution.equations;
  // Which terms are dependent varies with the pivot order, but their number does not.
  if (all.is_pivoted() || subset.is_pivoted()) {
    return all.dependences().size() > subset.dependences().size();
  }
  return !std::ranges::includes(subset.dependences(), all.dependences(), {}, &Dependence::term,
                                &Dependence::term);
}

void require_no_precision_loss(const Input& input, const DirectSolution& solution,
                               const Penalty& penalty) {
  if (!is_ill_conditioned(solution) && !is_nearly_perfect_fit(solution)) {
    return;
  }
  const Outliers outliers(input,
                          compute_column_magnitudes(solution.coordinates, statistics_of(solution)));
  if (!outliers.has_any()) {
    return;
  }
  const data::MaskedSource masked = outliers.make_mask();
  const Input inliers = input.with_mask(masked);
  if (inliers.count_unmasked_rows() == 0) {
    return;
  }
  const DirectSolution inlier_solution = solve_direct(inliers, solution.coordinates.degree(),
                                                      solution.coordinates.intercept(), penalty);
  // Inliers that are too few to determine the terms cannot disprove a dependence.
  const bool has_unverified_dependence =
      compute_rank(inlier_solution) == inliers.count_unmasked_rows() &&
      compute_rank(solution) < input.count_unmasked_rows() &&
      !solution.equations->dependences().empty() && outliers.has_several_in_one_row() &&
      outliers.has_fill_value();
  if (has_unverified_dependence || has_spurious_dependence(solution, inlier_solution) ||
      !has_reported_mse(input, solution, statistics_of(inlier_solution))) {
    outliers.throw_precision_error();
  }
}

}  // namespace isograd::regression
