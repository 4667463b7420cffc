#include "regression/descent_fit.hpp"
#include "optimize/archive.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "regression/exact_fit.hpp"
#include "regression/objectives.hpp"
#include "regression/scoring.hpp"
#include "regression/settings.hpp"
#include "regression/supervisor.hpp"
#include "regression/terms.hpp"
#include "regression/tuning.hpp"

namespace isograd::regression {
namespace {

bool any_penalty(std::span<const Variant> variants) {
  return std::any_of(variants.begin(), variants.end(),
                     [](const Variant& variant) { return variant.l2 != 0 || variant.l1 != 0; });
}

TermKind term_kind(const FitSettings& settings, std::span<const Variant> variants) {
  if (!settings.standardised) {
    return TermKind::raw_powers;
  }
  return best_terms(any_penalty(variants));
}

double penalised_mse(const TargetFit& fit, const Penalty& penalty) {
  double value = fit.mse;
  for (const double coefficient : fit.last_iterate.coefficients) {
    value += (penalty.l2 * std::abs(coefficient) + penalty.l1) * std::abs(coefficient);
  }
  return value;
}

class DescentFit {
 public:
  DescentFit(const Input& input, const data::Source* validation, std::span<const Variant> variants,
             const FitOptions& options, const FitSettings& settings, bool keep_indicator_powers)
      : rows_(input),
        validation_(validation),
        variants_(variants),
        options_(options),
        settings_(settings),
        loss_scale_(loss_scale(options.loss)),
        terms_(input, options.degree, options.intercept, term_kind(settings, variants),
               keep_indicator_powers) {}

  std::vector<FitResult> run() {
    const Input input = terms_.input();
    if (settings_.gradient == GradientMethod::moments) {
      // A given learning rate asks for the textbook iterates, on the columns exactly as they are.
      const auto solve = settings_.standardised ? solve_least_squares : solve_direct;
      const DirectSolution best = solve(input, 1, options_.intercept, {});
      statistics_ = terms_.above_rounding(statistics_of(best));
      for (std::size_t target = 0; target < best.mse.size(); ++target) {
        least_squares_.push_back({{}, best.coordinates.in_data_units(best.mse[target], target)});
      }
      const Space space = make_space();
      MomentsObjective objective(best, space, options_.loss, any_penalty(variants_));
      return descend(objective, space,
                     settings_.standardised ? measure_curvature(objective) : Curvature{}, 1);
    }

    if (settings_.standardised || has_default_stop()) {
      statistics_ = terms_.above_rounding(describe(input));
    } else if (options_.score || input.source.shape().weighted) {
      statistics_ = describe_targets(rows_);
    }
    const Space space = make_space();
    StreamObjective objective(input, space, options_, settings_, statistics_.mean_weight);
    const Curvature curvature = settings_.standardised ? measure_curvature(objective, input, space,
                                                                           options_.loss, settings_)
                                                       : Curvature{};
    if (is_stochastic(settings_)) {
      return descend(objective, space, curvature, objective.steps_per_epoch());
    }
    return descend(static_cast<optimize::Objective&>(objective), space, curvature, 1);
  }

 private:
  bool has_default_stop() const {
    return !is_stochastic(settings_) && !options_.epochs && !options_.tolerance;
  }

  Space make_space() const {
    // Runs that share a space cannot each put their own penalty in it.
    const double l2 = settings_.standardised ? variants_.front().l2 / loss_scale_ : 0;
    Space space(settings_.standardised ? terms_.standard_coordinates(statistics_, l2)
                                       : terms_.plain_coordinates());
    if (has_default_stop()) {
      space.measure_without_units(statistics_, l2);
    }
    return space;
  }

  // Some way above what rounding leaves of a standardised gradient.
  double default_tolerance() const {
    if (settings_.gradient == GradientMethod::moments || !terms_.input().source.is_float()) {
      return 1e-9;
    }
    return settings_.gradient == GradientMethod::numerical ? 1e-4 : 1e-5;
  }

  std::uint64_t default_epochs(const Space& space, double curvature) const {
    if (is_stochastic(settings_)) {
      return stochastic_epochs(rows_.source.shape().rows, settings_.batch_size, curvature);
    }
    const bool cheap_steps = settings_.gradient == GradientMethod::moments && space.size() <= 128;
    return cheap_steps ? 1'000'000 : 100'000;
  }

  optimize::Run make_run(const Variant& variant, const Space& space,
                         const Curvature& curvature) const {
    const Coordinates& coordinates = space.coordinates();
    optimize::Run run{
        .start = std::vector<double>(space.size()),
        .optimizer = settings_.optimizer,
        .rate = variant.learning_rate,
        .schedule = settings_.schedule,
        .decay = options_.decay.value_or(0),
        .tolerance = has_default_stop() ? default_tolerance() : options_.tolerance.value_or(0)};
    for (std::size_t target = 0; target < coordinates.targets(); ++target) {
      const auto place = [&](const std::vector<double>& values, std::vector<double>& into) {
        if (!values.empty()) {
          into.resize(space.size());
          std::copy_n(values.begin(), std::min(values.size(), space.per_target()),
                      &into[target * space.per_target()]);
        }
      };
      place(coordinates.l2_by_term(variant.l2), run.l2);
      place(coordinates.l1_by_term(variant.l1, target), run.l1);
      if (!options_.start.empty()) {
        place(coordinates.from_model(options_.start[target], target), run.start);
      }
    }
    const double step_curvature =
        (is_stochastic(settings_) ? curvature.of_batch(settings_.batch_size) : curvature.whole) +
        (settings_.standardised && !run.l2.empty()
             ? 2 * *std::max_element(run.l2.begin(), run.l2.end())
             : 0);
    if (settings_.standardised) {
      run.rate = safe_rate(settings_, step_curvature, variant.l1 != 0);
    }
    run.epochs = options_.epochs.value_or(default_epochs(space, step_curvature));
    return run;
  }

  template <class Objective>
  std::vector<FitResult> descend(Objective& objective, const Space& space,
                                 const Curvature& curvature, std::uint64_t epoch_steps) {
    const Coordinates& coordinates = space.coordinates();
    std::vector<optimize::Run> runs;
    for (const Variant& variant : variants_) {
      runs.push_back(make_run(variant, space, curvature));
    }
    Supervisor::Context context{rows_.engine,
                                rows_.origin,
                                options_,
                                settings_,
                                epoch_steps,
                                coordinates.targets() == 1 ? coordinates.target_scale(0) : 1,
                                {}};
    if (validation_ != nullptr) {
      context.validate = [&](std::span<const double> point) {
        const double unit = squaring_unit(deviation(0));
        double loss = 0;
        for (std::size_t target = 0; target < coordinates.targets(); ++target) {
          loss += model_mse(rows_.engine, *validation_, space.model(point, target), target, unit);
        }
        return loss;
      };
    }
    std::vector<optimize::Outcome> outcomes =
        Supervisor(std::move(context)).descend(objective, runs);

    // A NaN in the data looks like divergence, unless a pass has already looked at the values.
    const auto diverged = [](const optimize::Outcome& outcome) {
      return outcome.status == Status::diverged;
    };
    if (!settings_.standardised && std::any_of(outcomes.begin(), outcomes.end(), diverged)) {
      checked_summary(rows_);
    }
    std::vector<FitResult> results;
    for (std::size_t index = 0; index < runs.size(); ++index) {
      results.push_back(report(std::move(outcomes[index]), space));
      results.back().settings.learning_rate = runs[index].rate;
      confirm(results.back(), variants_[index]);
    }
    return results;
  }

  // Zero if the targets were not measured.
  double deviation(std::size_t target) const {
    const std::vector<double>& all = statistics_.deviation;
    return all.empty() ? 0 : all[all.size() - rows_.source.shape().targets + target];
  }

  TargetFit score_target(const optimize::Outcome& outcome, const Space& space,
                         std::size_t target) const {
    const Coordinates& coordinates = space.coordinates();
    TargetFit fit{has_answer(outcome.status)
                      ? coordinates.to_checked_model(space.part(outcome.point, target), target)
                      : space.model(outcome.point, target),
                  NAN};
    if (!options_.score && is_stochastic(settings_)) {
      return fit;
    }
    const double mse = outcome.objective / loss_scale_;
    const Score score =
        coordinates.targets() == 1 && !std::isnan(mse)
            ? Score{coordinates.in_data_units(mse, 0),
                    explained_share(mse, deviation(0) * coordinates.target_scale(0))}
            : model_score(rows_.engine, rows_.source, fit.last_iterate, target, deviation(target));
    fit.mse = score.mse;
    fit.r_squared = score.r_squared;
    return fit;
  }

  // The largest share of a target's penalised loss that the exact fit would remove. Zero for a wide
  // L1 fit, where descent is the last resort.
  double share_to_gain(const FitResult& result, const Variant& variant) const {
    const FitOptions exact{.loss = options_.loss,
                           .l2 = variant.l2,
                           .l1 = variant.l1,
                           .degree = options_.degree,
                           .intercept = options_.intercept,
                           .standard_errors = false};
    if (variant.l1 != 0 && !moments_can_take(rows_.source.shape(), options_.degree)) {
      return 0;
    }
    const Penalty penalty = Penalty::of(exact);
    // Outliers show in a polynomial's features, but not in its terms.
    const std::vector<TargetFit> best =
        least_squares_.empty() || penalty.any() || options_.degree > 1
            ? fit_exactly(rows_, exact).targets
            : least_squares_;
    const std::size_t first_target = statistics_.mean.size() - best.size();
    double share = 0;
    for (std::size_t target = 0; target < best.size(); ++target) {
      const double loss = penalised_mse(result.targets[target], penalty);
      const double excess = loss - penalised_mse(best[target], penalty);
      // What the tolerance leaves in a valley whose curvature is 10⁻⁵ is not held against the run.
      const double slope =
          default_tolerance() * statistics_.spread(first_target + target, options_.intercept);
      if (slope != 0 && excess > 1e5 * slope * slope) {
        share = std::max(share, excess / loss);
      }
    }
    return share;
  }

  // Where columns are nearly dependent, a gradient can be tiny far from the minimum. So a run whose
  // end was left to us is held against the exact fit, if that costs less than the run has.
  void confirm(FitResult& result, const Variant& variant) const {
    if (has_default_stop() && result.status == Status::converged &&
        share_to_gain(result, variant) > 1e-6) {
      result.status = Status::stalled;
      result.message =
          "the gradient is tiny, but the columns are so nearly dependent that the minimum is "
          "still far away; use the auto driver";
    }
    const bool ran_own_schedule = is_stochastic(settings_) && settings_.standardised &&
                                  !options_.epochs && result.status == Status::completed;
    if (ran_own_schedule && options_.score && validation_ == nullptr &&
        result.epochs >= 10 + statistics_.mean.size() / 16) {
      if (const double share = share_to_gain(result, variant); share >= 0.02) {
        result.notices.push_back(
            "this is not yet the minimum: the auto driver reaches a loss about " +
            std::to_string(std::lround(100 * share)) + "% lower");
      }
    }
  }

  FitResult report(optimize::Outcome outcome, const Space& space) const {
    FitResult result;
    for (std::size_t target = 0; target < space.coordinates().targets(); ++target) {
      result.targets.push_back(score_target(outcome, space, target));
    }
    result.status = outcome.status;
    result.message = std::move(outcome.message);
    result.epochs = outcome.epochs;
    result.steps = outcome.steps;
    result.gradient_norm = outcome.gradient_norm;
    result.settings = settings_;
    result.history = std::move(outcome.history);
    return result;
  }

  const Input& rows_;
  const data::Source* validation_;
  std::span<const Variant> variants_;
  const FitOptions& options_;
  const FitSettings& settings_;
  double loss_scale_;
  Terms terms_;
  // Of the terms and the targets, of the targets alone, or empty: no more than the run needs.
  ColumnStatistics statistics_;
  // With the least MSE of each target, if moments have given it.
  std::vector<TargetFit> least_squares_;
};

}  // namespace

std::vector<FitResult> fit_by_descent(const Input& input, const data::Source* validation,
                                      std::span<const Variant> variants, const FitOptions& options,
                                      const FitSettings& settings) {
  try {
    return DescentFit(input, validation, variants, options, settings, false).run();
  } catch (const optimize::SnapshotMismatch&) {
    if (options.degree == 1) {
      throw;
    }
  }
  // A checkpoint of version 0.1.0 has the powers of indicators too.
  return DescentFit(input, validation, variants, options, settings, true).run();
}

}  // namespace isograd::regression
