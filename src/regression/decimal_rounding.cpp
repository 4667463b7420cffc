#include "regression/decimal_rounding.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "data/column_profile.hpp"
#include "regression/outliers.hpp"

namespace isograd::regression {
namespace {

using data::DecimalPrecision;

// Integers, and values with fewer significant digits than this, are taken as exact.
constexpr int min_rounded_digits = 5;

// Exact, so that no result depends on the C library's pow.
double compute_power_of_ten(int exponent) {
  double power = 1;
  for (int count = std::abs(exponent); count > 0; --count) {
    power *= 10;
  }
  return exponent < 0 ? 1 / power : power;
}

// Half a unit in the last digit, whether the format fixes the significant or the fraction digits.
double compute_rounding_error(const DecimalPrecision& precision, double magnitude) {
  const double min_error = min_decimal_error * magnitude;
  if (precision.significant_digits < min_rounded_digits || precision.fraction_digits == 0) {
    return min_error;
  }
  const double fraction_error =
      std::max(min_error, compute_power_of_ten(-precision.fraction_digits) / 2);
  // If even the largest values have room for every fraction digit, the format fixes those.
  return precision.max_magnitude <
                 compute_power_of_ten(precision.significant_digits - precision.fraction_digits)
             ? fraction_error
             : std::max(fraction_error,
                        5 * magnitude * compute_power_of_ten(-precision.significant_digits));
}

bool may_have_rounded_columns(const DirectSolution& solution, const Penalty& penalty) {
  if (penalty.any() || !solution.covariance.is_exact()) {
    return false;
  }
  const ColumnStatistics statistics = statistics_of(solution);
  for (std::size_t term = 0; term < solution.coordinates.terms(); ++term) {
    const double deviation = statistics.deviation[term];
    if (deviation != 0 && deviation <= min_decimal_error * std::abs(statistics.mean[term])) {
      return true;
    }
  }
  return solution.equations->has_small_pivot();
}

// A likelihood-ratio test. If the dropped directions are noise, dof·ln(ratio of the MSEs) is about
// χ² with one degree of freedom for each, and exceeds the limit with probability below 10⁻⁶.
bool is_mse_significantly_higher(const DirectSolution& merged, const DirectSolution& full,
                                 std::size_t row_count) {
  if (row_count <= compute_rank(full)) {
    return false;
  }
  const auto dropped_count = static_cast<double>(compute_rank(full) - compute_rank(merged));
  const double max_ratio =
      std::exp((25 + 2 * dropped_count) / static_cast<double>(row_count - compute_rank(full)));
  return !std::ranges::equal(merged.mse, full.mse, [&](double merged_mse, double full_mse) {
    return merged_mse <= max_ratio * full_mse;
  });
}

// `precisions` has an entry for each feature. Absent if `solution` stands.
std::optional<DirectSolution> try_merge(const DirectSolution& solution, bool stored_as_float,
                                        std::size_t row_count,
                                        const std::vector<DecimalPrecision>& precisions) {
  const std::vector<double> magnitudes =
      compute_column_magnitudes(solution.coordinates, statistics_of(solution));
  std::vector<double> errors(precisions.size());
  std::ranges::transform(precisions, magnitudes, errors.begin(), compute_rounding_error);
  DirectSolution merged = solve_with_rounding(solution, {}, stored_as_float, errors);
  if (compute_rank(merged) >= compute_rank(solution) ||
      is_mse_significantly_higher(merged, solution, row_count)) {
    return std::nullopt;
  }
  return merged;
}

std::optional<DirectSolution> try_merge(const Input& input, const DirectSolution& solution) {
  return try_merge(solution, input.source.is_float(), input.count_unmasked_rows(),
                   data::estimate_decimal_precisions(input.engine, input.source));
}

}  // namespace

DirectSolution merge_rounded_columns(const Input& input, DirectSolution solution,
                                     const Penalty& penalty) {
  if (!may_have_rounded_columns(solution, penalty)) {
    return solution;
  }
  std::optional<DirectSolution> merged = try_merge(input, solution);
  if (!merged) {
    return solution;
  }
  // A fill value in several columns makes them look dependent, which the other rows disprove.
  if (const Outliers outliers(
          input, compute_column_magnitudes(solution.coordinates, statistics_of(solution)));
      outliers.has_any()) {
    const data::MaskedSource masked = outliers.make_mask();
    const Input inliers = input.with_mask(masked);
    const DirectSolution inlier_solution = solve_direct(inliers, solution.coordinates.degree(),
                                                        solution.coordinates.intercept(), penalty);
    const std::optional<DirectSolution> inlier_merged = try_merge(inliers, inlier_solution);
    if (has_spurious_dependence(*merged, inlier_merged ? *inlier_merged : inlier_solution)) {
      return solution;
    }
  }
  return std::move(*merged);
}

DirectSolution merge_rounded_columns(DirectSolution solution, const Penalty& penalty,
                                     bool stored_as_float, std::size_t row_count) {
  if (!may_have_rounded_columns(solution, penalty)) {
    return solution;
  }
  const std::vector<DecimalPrecision> precisions(solution.coordinates.terms() /
                                                 solution.coordinates.degree());
  return try_merge(solution, stored_as_float, row_count, precisions).value_or(std::move(solution));
}

}  // namespace isograd::regression
