#include "regression/exact_fit.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <string>
#include <utility>

#include "data/inspect.hpp"
#include "regression/conjugate_gradients.hpp"
#include "regression/decimal_rounding.hpp"
#include "regression/outliers.hpp"
#include "regression/settings.hpp"
#include "regression/terms.hpp"

namespace isograd::regression {
namespace {

constexpr std::size_t most_named = 6;

std::string term_name(const FitOptions& options, std::size_t term) {
  const std::size_t power = term % options.degree + 1;
  return data::feature_name(options.feature_names, term / options.degree) +
         (power > 1 ? '^' + std::to_string(power) : "");
}

std::string dependence_notice(const Dependence& dependence, const FitOptions& options) {
  std::string text = term_name(options, dependence.term);
  if (dependence.surplus_power) {
    return text + " adds nothing, since its feature has too few clearly distinct values";
  }
  if (dependence.on.empty()) {
    return text + (options.intercept ? " is constant" : " is always zero") +
           ", so it adds nothing to the fit";
  }
  text += " is a linear combination of ";
  for (std::size_t index = 0; index < std::min(dependence.on.size(), most_named); ++index) {
    text += (index == 0 ? "" : ", ") + term_name(options, dependence.on[index]);
  }
  if (dependence.on.size() > most_named) {
    text += " and " + std::to_string(dependence.on.size() - most_named) + " more";
  }
  return text + ", so the data does not settle how they share their effect";
}

std::vector<std::string> notices_of(const DirectSolution& solution, const FitOptions& options,
                                    std::size_t rows) {
  std::vector<const Dependence*> dependences;
  for (const Dependence& dependence : solution.equations->dependences()) {
    if (!solution.coordinates.is_omitted(dependence.term)) {
      dependences.push_back(&dependence);
    }
  }
  const std::size_t parameters = compute_rank(solution) + dependences.size();
  std::vector<std::string> notices;
  if (!dependences.empty() && parameters > rows) {
    notices.push_back("there are more parameters (" + std::to_string(parameters) + ") than rows (" +
                      std::to_string(rows) + "), so other coefficients fit as well as these");
  }
  for (std::size_t index = 0; index < std::min(dependences.size(), most_named); ++index) {
    notices.push_back(dependence_notice(*dependences[index], options));
  }
  if (dependences.size() > most_named) {
    notices.push_back(std::to_string(dependences.size() - most_named) +
                      " more terms depend on the others");
  }
  return notices;
}

// Outliers that share a row, or a polynomial's outlier, make the standardised gradient pass every
// stopping test far from the minimum. Moments can tell whether that matters; without them, this
// throws DataError.
bool can_iterate(const Input& input, const Coordinates& coordinates,
                 const ColumnStatistics& statistics) {
  const Outliers outliers(input, compute_column_magnitudes(coordinates, statistics),
                          {.min_ratio = 0x1p26, .min_magnitude = 0x1p9});
  if (coordinates.degree() == 1 ? !outliers.has_several_in_one_row() : !outliers.has_any()) {
    return true;
  }
  if (!moments_can_take(input.source.shape(), coordinates.degree())) {
    outliers.throw_precision_error();
  }
  return false;
}

// With `trial_passes`, gives up unless it converges about that quickly.
FitResult iterate(const Input& input, const FitOptions& options,
                  std::optional<std::size_t> trial_passes) {
  const Penalty penalty = Penalty::of(options);
  const Terms terms(input, options.degree, options.intercept, best_terms(penalty.any()));
  const ColumnStatistics statistics = terms.above_rounding(describe(terms.input()));
  const Coordinates coordinates = terms.standard_coordinates(statistics, penalty.l2);
  FitResult result;
  if (!can_iterate(input, coordinates, statistics)) {
    result.status = Status::stalled;
    return result;
  }
  const IteratedSolution solution =
      trial_passes
          ? conjugate_gradients(
                terms.input(), coordinates, statistics,
                {.l2 = penalty.l2, .max_passes = *trial_passes, .abort_on_slow_convergence = true})
          : solve_iteratively(terms.input(), coordinates, statistics, penalty.l2);
  result.status = solution.status;
  result.message = solution.status == Status::converged
                       ? "solved by conjugate gradients"
                       : "conjugate gradients could not finish, because the columns are nearly "
                         "dependent; " +
                             std::string(penalty.l2 == 0 ? "add an" : "raise the") +
                             " L2 penalty or leave some out";
  result.settings.solver = "conjugate gradients";
  result.epochs = solution.passes + 1;
  result.steps = solution.passes;
  result.gradient_norm = solution.gradient_norm;
  for (std::size_t target = 0; target < coordinates.targets(); ++target) {
    result.targets.push_back(make_target_fit(solution, coordinates, statistics, target));
  }
  return result;
}

// Float arithmetic is faster, but cannot finish a close or an ill-conditioned fit.
FitResult iterate_to_the_end(const Input& input, const FitOptions& options) {
  if (!input.source.is_float() || options.degree > 1) {
    return iterate(input, options, std::nullopt);
  }
  FitResult in_float;
  if (input.count_unmasked_rows() > input.source.shape().features) {
    in_float = iterate(input, options, 200);
    if (in_float.status == Status::converged) {
      return in_float;
    }
  }
  const data::TermSource doubles(input.source, 1, nullptr);
  FitResult result = iterate(input.with(doubles), options, std::nullopt);
  result.epochs += in_float.epochs;
  return result;
}

FitResult fit_together(const Input& input, const FitOptions& options) {
  const Shape& shape = input.source.shape();
  const std::size_t terms = shape.features * options.degree;
  if (!moments_can_take(shape, options.degree)) {
    return iterate_to_the_end(input, options);
  }

  // Moments cost a pass for every twenty terms or so, and with few rows their factors cost more
  // still. Conjugate gradients get that long to do better, which on well-conditioned data they do.
  std::uint64_t spent = 0;
  if (terms >= 400 && options.l1 == 0 && options.standard_errors != true) {
    FitResult result = input.count_unmasked_rows() <= terms ? iterate_to_the_end(input, options)
                                                            : iterate(input, options, terms / 20);
    if (result.status == Status::converged) {
      return result;
    }
    spent = result.epochs;
  }
  FitResult result =
      report(solve_least_squares(input, options.degree, options.intercept, Penalty::of(options)),
             options, input.count_unmasked_rows());
  result.epochs += spent;
  return result;
}

}  // namespace

DirectSolution solve_least_squares(const Input& input, std::size_t degree, bool intercept,
                                   const Penalty& penalty) {
  DirectSolution solution = solve_direct(input, degree, intercept, penalty);
  require_no_precision_loss(input, solution, penalty);
  return merge_rounded_columns(input, std::move(solution), penalty);
}

FitResult report(const DirectSolution& solution, const FitOptions& options, std::size_t rows) {
  const Coordinates& coordinates = solution.coordinates;
  const bool exact = solution.covariance.is_exact();
  FitResult result;
  result.status = solution.settled ? Status::converged : Status::stalled;
  result.settings.solver = exact ? "double-double moments" : "refined moments";
  result.settings.gradient = GradientMethod::moments;
  result.message = solution.settled ? "solved from " + std::string(result.settings.solver)
                                    : "the search for the terms that the L1 penalty keeps did not "
                                      "settle; add a small L2 penalty";
  result.notices = notices_of(solution, options, rows);
  result.epochs = solution.passes;
  result.steps = 1;
  result.gradient_norm = NAN;
  const bool with_errors =
      options.standard_errors.value_or(coordinates.terms() <= 256) && !Penalty::of(options).any();
  for (std::size_t target = 0; target < coordinates.targets(); ++target) {
    result.targets.push_back(target_fit(solution, target));
    if (with_errors) {
      result.targets.back().standard_errors = standard_errors(solution, target, rows);
    }
  }
  return result;
}

FitResult fit_exactly(const Input& input, const FitOptions& options) {
  const Shape& shape = input.source.shape();
  const std::size_t together = targets_together(shape, options.degree);
  if (together == shape.targets) {
    return fit_together(input, options);
  }
  FitResult result;
  for (std::size_t first = 0; first < shape.targets; first += together) {
    const data::TargetRangeSource some(input.source, first,
                                       std::min(together, shape.targets - first));
    FitResult part = fit_together(input.with(some), options);
    std::vector<TargetFit> targets = std::move(result.targets);
    std::ranges::move(part.targets, std::back_inserter(targets));
    const std::uint64_t passes = result.epochs + part.epochs;
    // The first group that fails speaks for them all.
    if (first == 0 || (has_answer(result.status) && !has_answer(part.status))) {
      result = std::move(part);
    }
    result.targets = std::move(targets);
    result.epochs = passes;
  }
  return result;
}

}  // namespace isograd::regression
