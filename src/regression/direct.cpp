#include "regression/direct.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/views.hpp"
#include "regression/cholesky.hpp"
#include "regression/lasso.hpp"
#include "regression/sums.hpp"

namespace isograd::regression {
namespace {

// Exact moments cost about eight times more, which a small job or a few columns never notice.
bool exact_is_cheap(const Shape& shape) {
  const std::size_t columns = shape.features + shape.targets + 1;
  return columns <= 4 || (columns <= 64 && shape.rows <= 20'000'000 / (columns * columns));
}

// A bound on the derivative of a term by its feature: |P′| ≤ order² on [−1, 1] (Markov's
// inequality).
double compute_max_term_slope(const Coordinates& coordinates, std::size_t term) {
  const auto order = static_cast<double>(term % coordinates.degree() + 1);
  const FeatureBasis basis = coordinates.basis(term / coordinates.degree());
  return order * order * std::max(basis.scale, basis.origin_scale.value_or(0));
}

std::vector<Rounding> rounding_of(const Coordinates& coordinates, const Covariance& covariance,
                                  bool stored_as_float, std::span<const double> feature_errors) {
  // Polynomial terms are exact functions of whatever was stored.
  const double share = stored_as_float && coordinates.degree() == 1 ? 0x1p-22 : last_digits;
  const double min_variation = feature_errors.empty() ? last_digits : min_decimal_error;
  std::vector<Rounding> rounding;
  for (std::size_t term = 0; term < coordinates.terms(); ++term) {
    const double size = norm_of(coordinates.centre(term) * coordinates.scale(term),
                                std::sqrt(covariance.mean_square(term)));
    const double decimal_error = feature_errors.empty()
                                     ? 0
                                     : feature_errors[term / coordinates.degree()] *
                                           compute_max_term_slope(coordinates, term);
    rounding.push_back(
        {std::min(share * size * share * size, 1e200),
         coordinates.intercept() && covariance.deviation(term) <= min_variation * size,
         std::min(decimal_error * decimal_error, 1e200)});
  }
  return rounding;
}

// Appends the intercept that makes the mean residual `wanted` less than the weights alone leave.
ExactPoint with_intercept(ExactPoint weights, const Covariance& covariance, DoubleDouble wanted) {
  for (std::size_t term = 0; term < weights.size(); ++term) {
    wanted = wanted - covariance.offset(term) * weights[term];
  }
  weights.push_back(wanted);
  return weights;
}

// A weight whose term moves no prediction by more than the moments' rounding is a zero.
void clear_rounding(ExactPoint& weights, const Covariance& covariance, std::size_t target_column) {
  for (std::size_t term = 0; term < weights.size(); ++term) {
    if (std::abs(weights[term].high) * std::sqrt(covariance.mean_square(term)) <=
        0x1p-96 * std::sqrt(covariance.mean_square(target_column))) {
      weights[term] = {0, 0};
    }
  }
}

std::optional<DirectSolution> solve_covariance(Coordinates coordinates, Covariance own,
                                               const Penalty& penalty, bool stored_as_float,
                                               std::span<const double> feature_errors) {
  const std::vector<double> ridge = coordinates.l2_by_term(penalty.l2);
  auto equations = NormalEquations::factor(
      own, ridge, rounding_of(coordinates, own, stored_as_float, feature_errors),
      coordinates.degree());
  if (!equations) {
    return std::nullopt;
  }
  DirectSolution solution{std::move(coordinates), std::move(own), std::move(equations)};
  const Covariance& covariance = solution.covariance;
  const std::size_t terms = solution.coordinates.terms();
  for (std::size_t target = 0; target < solution.coordinates.targets(); ++target) {
    const std::size_t column = terms + target;
    ExactPoint cross(terms);
    for (std::size_t term = 0; term < terms; ++term) {
      cross[term] = covariance(column, term);
    }
    ExactPoint weights = solution.equations->solve(cross);
    if (penalty.l1 != 0) {
      const auto sparse = solve_lasso(covariance, column, ridge,
                                      solution.coordinates.l1_by_term(penalty.l1, target));
      solution.settled = solution.settled && sparse;
      weights = sparse.value_or(weights);
    }
    clear_rounding(weights, covariance, column);
    const DoubleDouble fitted = dot(cross.data(), weights.data(), terms);
    const double mse =
        (covariance(column, column) - fitted - fitted + covariance.quadratic(weights)).high;
    solution.mse.push_back(mse > 0x1p-98 * covariance.mean_square(column) ? mse : 0);
    solution.points.push_back(
        with_intercept(std::move(weights), covariance, covariance.offset(column)));
  }
  return solution;
}

std::optional<DirectSolution> solve_moments(Coordinates coordinates, const Moments& moments,
                                            const Penalty& penalty, bool stored_as_float) {
  Covariance covariance(moments, coordinates.intercept());
  for (std::size_t term = 0; term < coordinates.terms(); ++term) {
    if (coordinates.is_omitted(term)) {
      covariance.clear_column(term);
    }
  }
  return solve_covariance(std::move(coordinates), std::move(covariance), penalty, stored_as_float,
                          {});
}

// One Newton step on residuals from the rows themselves. False if the step is so large that the
// moments cannot have been accurate enough.
bool refine(const Input& input, const Penalty& penalty, DirectSolution& solution) {
  const Coordinates& coordinates = solution.coordinates;
  const Covariance& covariance = solution.covariance;
  const std::size_t terms = coordinates.terms();
  const std::size_t width = sums_width(input.source);
  std::vector<double> points;
  for (ExactPoint& point : solution.points) {
    const std::vector<double> nearest = rounded(point);
    points.insert(points.end(), nearest.begin(), nearest.end());
    point = exactly(nearest);
  }
  const data::TermSource widened_rows(input.source, 1, nullptr);
  std::vector<double> sums(coordinates.targets() * width);
  gradient_sums(
      (input.source.is_float() ? input.with(widened_rows) : input).pass(coordinates.frame()),
      points.data(), coordinates.targets(), true, sums.data());
  ++solution.passes;

  const std::vector<double> ridge = coordinates.l2_by_term(penalty.l2);
  for (std::size_t target = 0; target < coordinates.targets(); ++target) {
    const double* own = &sums[target * width];
    const double total = own[terms + kernels::weight_sum];
    const double mean_residual = coordinates.intercept() ? own[terms] / total : 0;
    ExactPoint& point = solution.points[target];
    ExactPoint slope(terms);
    ExactPoint downhill(terms);
    for (std::size_t term = 0; term < terms; ++term) {
      slope[term] = widened(own[term] / total - covariance.offset(term).high * mean_residual);
      downhill[term] = -slope[term] - widened(ridge.empty() ? 0 : ridge[term]) * point[term];
    }
    const ExactPoint step =
        penalty.l1 == 0 ? solution.equations->solve(downhill) : ExactPoint(terms);
    const double moved = covariance.quadratic(step).high;
    if (!(moved <= 1e-18 * covariance.mean_square(terms + target))) {
      return false;
    }
    const double gain = 2 * dot(slope.data(), step.data(), terms).high + moved;
    solution.mse[target] = std::max(
        0.0, own[terms + kernels::squares_sum] / total - mean_residual * mean_residual + gain);
    const ExactPoint change = with_intercept(step, covariance, widened(-mean_residual));
    std::transform(point.begin(), point.end(), change.begin(), point.begin(),
                   [](DoubleDouble a, DoubleDouble b) { return a + b; });
  }
  return true;
}

DirectSolution solve_in_double_double(const Input& input, std::size_t degree, bool intercept,
                                      const Penalty& penalty) {
  const std::optional<PolynomialBasis> polynomial =
      choose_basis(input, degree, intercept, best_terms(penalty.any()));
  const data::TargetSource targets(input.source);
  std::optional<Coordinates> coordinates;
  std::optional<Moments> moments;
  settle_frame(polynomial ? input.with(targets) : input, intercept, [&](const data::Frame& frame) {
    const Coordinates& settled = coordinates.emplace(
        exact_coordinates(input.source.shape(), degree, intercept, polynomial, frame));
    return moments.emplace(exact_moments(input, settled)).finite();
  });
  return solve_exact(std::move(coordinates.value()), moments.value(), penalty,
                     input.source.is_float());
}

}  // namespace

Coordinates exact_coordinates(const Shape& shape, std::size_t degree, bool intercept,
                              std::optional<PolynomialBasis> polynomial, data::Frame frame) {
  if (polynomial) {
    const auto kept = static_cast<std::ptrdiff_t>(shape.columns() - shape.features);
    for (const auto& [values, neutral] : {std::pair{&frame.centre, 0.0}, {&frame.scale, 1.0}}) {
      values->erase(values->begin(), values->end() - kept);
      values->insert(values->begin(), shape.features * degree, neutral);
    }
  }
  return {shape, degree, intercept, std::move(polynomial), std::move(frame)};
}

Moments exact_moments(const Input& input, const Coordinates& coordinates) {
  const Shape& shape = input.source.shape();
  data::TermRecipe recipe(shape, coordinates.degree(), coordinates.expansion());
  // The kernel frames the rows' own columns, where the coordinates frame the terms.
  for (std::size_t column = shape.features; column < recipe.frame.centre.size(); ++column) {
    recipe.frame.centre[column] = coordinates.centre(coordinates.terms() + column - shape.features);
    recipe.frame.scale[column] = coordinates.scale(coordinates.terms() + column - shape.features);
  }
  return Moments::exact(input.pass(recipe.frame.empty() ? coordinates.frame() : recipe.frame),
                        recipe.basis);
}

DirectSolution solve_exact(Coordinates coordinates, const Moments& moments, const Penalty& penalty,
                           bool stored_as_float) {
  return solve_moments(std::move(coordinates), moments, penalty, stored_as_float).value();
}

DirectSolution solve_with_rounding(const DirectSolution& solution, const Penalty& penalty,
                                   bool stored_as_float, std::span<const double> feature_errors) {
  DirectSolution result = solve_covariance(solution.coordinates, solution.covariance, penalty,
                                           stored_as_float, feature_errors)
                              .value();
  result.passes = solution.passes;
  return result;
}

DirectSolution solve_direct(const Input& input, std::size_t degree, bool intercept,
                            const Penalty& penalty) {
  const Shape& shape = input.source.shape();
  const bool stored_as_float = input.source.is_float();
  std::size_t passes = 1;
  if (degree == 1 && !exact_is_cheap(shape)) {
    std::optional<Moments> moments;
    data::Frame frame = settle_frame(input, intercept, [&](const data::Frame& candidate) {
      return moments.emplace(Moments::of(input.pass(candidate))).finite();
    });
    auto solution = solve_moments({shape, 1, intercept, std::nullopt, std::move(frame)},
                                  moments.value(), penalty, stored_as_float);
    if (solution && refine(input, penalty, *solution)) {
      return std::move(*solution);
    }
    passes += solution ? solution->passes : 1;
  }
  DirectSolution solution = solve_in_double_double(input, degree, intercept, penalty);
  solution.passes = passes;
  return solution;
}

std::size_t compute_rank(const DirectSolution& solution) {
  return solution.coordinates.terms() - solution.equations->dependences().size() +
         (solution.coordinates.intercept() ? 1 : 0);
}

TargetFit target_fit(const DirectSolution& solution, std::size_t target) {
  const Coordinates& coordinates = solution.coordinates;
  return coordinates.to_fit(solution.points[target], target, solution.mse[target],
                            solution.covariance.deviation(coordinates.terms() + target));
}

ColumnStatistics statistics_of(const DirectSolution& solution) {
  const Coordinates& coordinates = solution.coordinates;
  ColumnStatistics statistics;
  for (std::size_t column = 0; column < coordinates.terms() + coordinates.targets(); ++column) {
    const double scale = coordinates.scale(column);
    statistics.mean.push_back(coordinates.centre(column) +
                              solution.covariance.mean(column) / scale);
    statistics.deviation.push_back(solution.covariance.deviation(column) / scale);
  }
  return statistics;
}

std::optional<Parameters> standard_errors(const DirectSolution& solution, std::size_t target,
                                          std::size_t rows) {
  const Coordinates& coordinates = solution.coordinates;
  const std::vector<Dependence>& dependences = solution.equations->dependences();
  const std::size_t terms = coordinates.terms();
  const std::size_t rank = compute_rank(solution);
  if (rows <= rank) {
    return std::nullopt;
  }
  const auto compute_change = [&](ExactPoint weights, double mean_change) {
    return coordinates.to_change(
        with_intercept(std::move(weights), solution.covariance, {mean_change, 0}), target);
  };
  // The parameters' covariance is mse/(rows − rank) times S·Sᵀ. S has a column for each independent
  // term, and one for the mean of the target, which moves the intercept alone.
  std::vector<double> lengths(terms + 1);
  for (std::size_t index = 0; index < rank; ++index) {
    const std::vector<double> change =
        index < terms - dependences.size()
            ? compute_change(solution.equations->inverse_root_column(index), 0)
            : compute_change(ExactPoint(terms), 1);
    std::transform(lengths.begin(), lengths.end(), change.begin(), lengths.begin(), norm_of);
  }
  // A parameter is estimable if no null vector changes it. Rounding alone changes it by at most
  // residual_bound·length (Cauchy–Schwarz).
  for (std::size_t index = 0; index < dependences.size(); ++index) {
    lengths[dependences[index].term] = NAN;
    ExactPoint null_vector = solution.equations->compute_null_vector(index);
    if (null_vector.empty()) {
      continue;
    }
    const std::vector<double> change = compute_change(std::move(null_vector), 0);
    for (std::size_t parameter = 0; parameter <= terms; ++parameter) {
      if (std::abs(change[parameter]) >
          2 * dependences[index].residual_bound * lengths[parameter]) {
        lengths[parameter] = NAN;
      }
    }
  }
  const double noise = std::sqrt(solution.mse[target] / static_cast<double>(rows - rank));
  Parameters errors;
  for (std::size_t term = 0; term < terms; ++term) {
    errors.weights.push_back(noise * lengths[term]);
  }
  if (coordinates.intercept()) {
    errors.intercept = noise * lengths.back();
  }
  return errors;
}

}  // namespace isograd::regression
