#include "io/csv/summary_match.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numeric>

namespace isograd::io {
namespace {

// Many weak matches, as in a wide table of ratings, must not add up to a strong one.
constexpr std::size_t max_evidence_columns = 3;
constexpr double max_evidence_probability = 0.25;
// Stands in for the estimate where that is unreliable, so that the user decides.
constexpr double doubtful_probability = 1e-4;
// Fewer rows often match because of a pattern, not by chance.
constexpr std::size_t min_reliable_rows = 5;

struct ColumnMatch {
  const ColumnEvidence* column = nullptr;
  double probability = 1;
  // For a sum, the probability that an ordinary value is so much larger than all the others.
  double tail_probability = 1;
  bool is_sum = false;
  // Whether it is a sum to the last digit, and over twice as large as any other value.
  bool is_exact_outlier = false;
};

std::vector<double> get_present_values(const ColumnEvidence& column) {
  std::vector<double> values;
  std::ranges::copy_if(column.sample, std::back_inserter(values),
                       [](double value) { return !std::isnan(value); });
  return values;
}

// The least gap between the candidate and `values`, if all gaps are near multiples of it, as in
// 0.33, 0.67 and 1; otherwise 0.
double compute_even_spacing(const ColumnEvidence& column, std::vector<double> values) {
  values.push_back(column.value);
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  const std::span gaps = std::span(values).subspan(1);
  const double spacing = gaps.empty() ? 0 : std::ranges::min(gaps);
  const auto is_multiple = [&](double gap) {
    return std::abs(std::remainder(gap, spacing)) < spacing / 10;
  };
  return std::ranges::all_of(gaps, is_multiple) ? spacing : 0;
}

// The spacing of the decimal grid that the candidate and `values` lie on: 10 for 10, 30 and 80.
double compute_grid_step(const ColumnEvidence& column, const std::vector<double>& values) {
  const double unit = std::min(column.unit, column.data_unit);
  std::int64_t step = 0;
  for (const double value : values) {
    const double distance = std::abs(value - column.value) / unit;
    step = distance < 1e15 ? std::gcd(step, std::llround(distance)) : 1;
  }
  return unit * static_cast<double>(step);
}

// The probability that an ordinary value falls within `error` of a given point, if its density
// there is 1 / `scale`; or the observed frequency, if that is higher.
double estimate_probability(const ColumnEvidence& column, const std::vector<double>& values,
                            double error, double scale) {
  const double width = std::max(
      {compute_grid_step(column, values), compute_even_spacing(column, values), 2 * error});
  const auto near_count = std::ranges::count_if(
      values, [&](double value) { return 2 * std::abs(value - column.value) <= width; });
  const double frequency = static_cast<double>(near_count) / static_cast<double>(values.size());
  return width < scale ? std::max(width / scale, frequency) : 1;
}

ColumnMatch match_sum(const ColumnEvidence& column, const std::vector<double>& values) {
  const auto [min, max] = std::ranges::minmax(values);
  const double largest = std::max(-min, max);
  const double magnitude = std::abs(column.value);
  // An ordinary value is near the sum if it repeats one that dwarfs the rest, or if it is twice the
  // largest, as in a series that doubles or halves. The evidence is the distance from those points.
  const double scale =
      std::min(std::abs(magnitude - largest), std::abs(magnitude - 2 * largest) / 2);
  const double error = std::max(std::abs(column.value - column.sum), column.sum_error);
  const bool is_outlier = magnitude > 2 * largest;
  return {&column, estimate_probability(column, values, error, scale),
          is_outlier ? largest / magnitude / column.count : 1, true,
          is_outlier && error <= column.data_unit / 2 + column.sum_error};
}

ColumnMatch match_mean(const ColumnEvidence& column, const std::vector<double>& values) {
  const double rounding_error = column.sum_error / column.count;
  const auto [min, max] = std::ranges::minmax(values);
  // The center point of a symmetric design equals the mean by construction.
  if (std::abs(column.value - std::midpoint(min, max)) <= rounding_error &&
      std::abs(column.value - column.sum / column.count) <= rounding_error) {
    return {&column};
  }
  std::vector<double> distances;
  distances.reserve(values.size());
  for (const double value : values) {
    distances.push_back(std::abs(value - column.value));
  }
  const auto median = distances.begin() + (std::ssize(distances) - 1) / 2;
  std::ranges::nth_element(distances, median);
  // The peak density of a normal distribution is 1 / (3.7 * its median absolute deviation).
  const double error = std::max(std::abs(column.value - column.sum / column.count), rounding_error);
  return {&column, estimate_probability(column, values, error, 3.7 * *median)};
}

// Removes the components along the orthonormal `basis` from the centered sample, and normalizes it
// into `residual`. Returns the ratio of its norm after and before: sqrt(1 - R²).
double orthogonalize(const ColumnEvidence& column, const std::vector<std::vector<double>>& basis,
                     std::vector<double>& residual) {
  const auto dot = [&](const std::vector<double>& other) {
    return std::inner_product(residual.begin(), residual.end(), other.begin(), 0.0);
  };
  const auto normalize = [&] {
    const double norm = std::sqrt(dot(residual));
    std::ranges::for_each(residual, [&](double& value) { value /= norm; });
    return norm;
  };
  const std::vector<double> values = get_present_values(column);
  const double mean =
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (const double value : column.sample) {
    residual.push_back(std::isnan(value) ? 0 : value - mean);
  }
  if (!(normalize() > 0)) {
    return 0;
  }
  for (const std::vector<double>& direction : basis) {
    const double component = dot(direction);
    for (std::size_t index = 0; index < residual.size(); ++index) {
      residual[index] -= component * direction[index];
    }
  }
  return normalize();
}

// Multiplies the probabilities of the strongest matches, each conditional on those before it, so
// that correlated columns do not count twice.
SummaryMatch combine_matches(std::vector<ColumnMatch> matches, std::size_t mismatch_count) {
  std::ranges::stable_sort(matches, {}, &ColumnMatch::probability);
  SummaryMatch result{.is_complete = mismatch_count == 0 && !matches.empty()};
  std::vector<std::vector<double>> basis;
  double tail_probability = 1;
  for (const ColumnMatch& match : matches) {
    if (basis.size() == max_evidence_columns || match.probability >= max_evidence_probability) {
      break;
    }
    std::vector<double> residual;
    const double probability = match.probability / orthogonalize(*match.column, basis, residual);
    if (probability < max_evidence_probability) {
      basis.push_back(std::move(residual));
      // The second factor builds up the number of ways to choose the matching columns.
      result.probability *= probability * static_cast<double>(mismatch_count + basis.size()) /
                            static_cast<double>(basis.size());
      result.has_sum |= match.is_sum;
      tail_probability = std::min(tail_probability, match.tail_probability);
    }
  }
  result.probability *= tail_probability;
  const bool has_exact_sums = std::ranges::count_if(matches, &ColumnMatch::is_exact_outlier) > 1;
  result.has_sum |= has_exact_sums;
  if (mismatch_count > 0) {
    // Few summary rows have other numbers too, so a partial match needs ten times the evidence.
    result.probability *= 10;
    if (!result.has_sum) {
      // Cells imputed with their column's mean also match in only some columns.
      result.probability =
          matches.size() > mismatch_count ? std::max(result.probability, doubtful_probability) : 1;
    }
  }
  if (has_exact_sums) {
    // A few small integers give little evidence, but a row of their sums ruins the fit.
    result.probability = std::min(result.probability, doubtful_probability);
  }
  const bool has_few_rows = !basis.empty() && basis[0].size() < min_reliable_rows;
  result.probability = std::clamp(result.probability, has_few_rows ? doubtful_probability : 0, 1.0);
  return result;
}

}  // namespace

SummaryMatch match_summary(const std::vector<ColumnEvidence>& columns) {
  std::vector<ColumnMatch> matches;
  std::size_t mismatch_count = 0;
  for (const ColumnEvidence& column : columns) {
    // The statistic may have been computed before the data were rounded. This is three standard
    // deviations of the sum of their rounding errors.
    const double sum_tolerance =
        column.sum_error + 3 * column.data_unit * std::sqrt(column.count / 12);
    const bool is_sum = std::abs(column.value - column.sum) <= column.unit / 2 + sum_tolerance;
    const bool is_mean = std::abs(column.value - column.sum / column.count) <=
                         column.unit / 2 + sum_tolerance / column.count;
    const std::vector<double> values =
        is_sum || is_mean ? get_present_values(column) : std::vector<double>();
    if (values.empty()) {
      ++mismatch_count;
    } else {
      // Both hold only near zero, where the mean is the weaker evidence.
      matches.push_back(is_mean ? match_mean(column, values) : match_sum(column, values));
    }
  }
  return combine_matches(std::move(matches), mismatch_count);
}

}  // namespace isograd::io
