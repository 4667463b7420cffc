#include "regression/curve/descent.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/batches.hpp"
#include "kernels/contract.hpp"
#include "regression/curve/degeneracy.hpp"
#include "regression/curve/marquardt.hpp"
#include "regression/settings.hpp"
#include "regression/sums.hpp"
#include "regression/supervisor.hpp"
#include "regression/tuning.hpp"

namespace isograd::regression::curve {
namespace {

// A line search adapts to the curvature as it goes, and needs no rate.
bool derives_rate(const FitSettings& settings) {
  return settings.standardised &&
         (is_stochastic(settings) || settings.schedule != Schedule::constant);
}

// The slopes at the start and, since a rate must also be safe where the run is going, at the end of
// a short search on a few thousand rows.
std::vector<Linearisation> find_landmarks(const Problem& problem, const Problem& sample,
                                          const Point& start, const FitSettings& settings) {
  std::vector<Linearisation> landmarks;
  if (settings.standardised) {
    landmarks.push_back(Marquardt(problem, start, 0).local());
  }
  if (derives_rate(settings)) {
    Marquardt pilot(sample, start, 1e-2);
    if (pilot.run(200) && std::isfinite(problem.loss(pilot.point()))) {
      landmarks.push_back(pilot.local());
    }
  }
  return landmarks;
}

// A point is the parameters divided by `units`. Standardised, those give no column of a landmark's
// Jacobian a length above 2, and the loss is in the problem's units; otherwise all is as given.
class CurveObjective final : public optimize::StochasticObjective {
 public:
  CurveObjective(const Problem& problem, const Point& start,
                 std::span<const Linearisation> landmarks, const FitOptions& options,
                 const FitSettings& settings)
      : problem_(problem),
        options_(options),
        standardised_(settings.standardised),
        last_batch_share_(regression::last_batch_share(settings, problem.rows())),
        spacings_(calibrate_all(problem, start, central_order)),
        units_(start.size(), 1),
        parameters_(start.size()),
        stencils_(start.size()),
        origin_(start.size() + 1),
        sums_(start.size() + kernels::sums_after_features),
        batches_(problem.input().engine, problem.input().source, settings.batch_size,
                 settings.shuffle, options.seed) {
    for (std::size_t index = 0; standardised_ && index < size(); ++index) {
      double slope = 0;
      for (const Linearisation& landmark : landmarks) {
        slope = std::max(slope, landmark.responds_to(index) ? landmark.slope(index) : 0);
      }
      // A parameter with no effect yet is taken to matter once it changes by its own size.
      const int exponent = slope > 0           ? -std::ilogb(slope)
                           : start[index] != 0 ? std::ilogb(start[index])
                                               : 0;
      units_[index] = std::ldexp(1.0, std::clamp(exponent, -1000, 1000));
    }
  }

  std::size_t size() const override { return units_.size(); }
  double value_scale() const { return standardised_ ? problem_.units().target : 1; }

  Point to_point(Point parameters) const {
    std::ranges::transform(parameters, units_, parameters.begin(), std::divides());
    return parameters;
  }

  Point reported(std::span<const double> point) const override {
    Point parameters(size());
    std::ranges::transform(point, units_, parameters.begin(), std::multiplies());
    return parameters;
  }

  // Bounds from JᵀJ at a point: its trace, and the largest row of J.
  Curvature curvature(std::span<const double> point) {
    place(point);
    data::Frame frame{Point(size() + 2), Point(size() + 2, 1)};
    for (std::size_t index = 0; index < size(); ++index) {
      frame.scale[index] = units_[index] / stencils_[index].unit;
    }
    const SlopeSource slopes = problem_.slopes(parameters_, stencils_);
    const Summary summary(problem_.input().with(slopes).pass(frame));
    double trace = 0;
    for (std::size_t index = 0; index < size(); ++index) {
      trace += summary.mean_square(index);
    }
    const double factor = 2 * loss_scale(options_.loss);
    const double whole = factor * std::max(1.0, trace);
    return {whole, std::max(whole, factor * summary.largest_row() / problem_.mean_weight())};
  }

  void evaluate(std::span<const double> point, std::span<double> value,
                std::span<double> gradient) override {
    const data::Source& source = problem_.input().source;
    evaluate_on(source, data::Selection::all(source), point, value[0], gradient);
  }

  std::uint64_t steps_per_epoch() const override { return batches_.steps_per_epoch(); }

  void evaluate_batch(std::uint64_t step, std::span<const double> point, std::span<double> value,
                      std::span<double> gradient) override {
    const auto [source, selection] = batches_.at(step);
    evaluate_on(source, selection, point, value[0], gradient);
  }

  double last_batch_share() const override { return last_batch_share_; }

  bool fuses_plain_steps() const override { return false; }
  void take_plain_steps(std::uint64_t, std::span<const double>, std::span<const double>,
                        std::span<double>, double&) override {}

 private:
  // The steps depend on the start and the point alone, so that a resumed run takes the same ones.
  void place(std::span<const double> point) {
    for (std::size_t index = 0; index < size(); ++index) {
      const double value = problem_.clamp(index, point[index] * units_[index]);
      Spacing spacing = spacings_[index];
      spacing.step =
          options_.step.value_or(std::clamp(usual_step(value), spacing.step / 64, spacing.step));
      parameters_[index] = value;
      stencils_[index] = fitting_stencil(problem_, index, value, spacing, central_order);
    }
  }

  // At its origin, the linear problem has the curve's loss and gradient.
  void evaluate_on(const data::Source& source, const data::Selection& rows,
                   std::span<const double> point, double& value, std::span<double> gradient) {
    place(point);
    const SlopeSource slopes(source, problem_.curve(), problem_.units(), parameters_, stencils_);
    target_sums({problem_.input().engine, slopes, data::as_given, rows}, origin_.data(), 0,
                sums_.data());
    const Mean mean(options_.loss, static_cast<double>(rows.rows.count) * problem_.mean_weight());
    const auto in_units = [&](double loss) {
      return standardised_ ? loss : problem_.in_data_units(loss);
    };
    value = in_units(mean.loss(sums_[size() + kernels::squares_sum]));
    for (std::size_t index = 0; index < size(); ++index) {
      gradient[index] =
          in_units(mean.gradient(sums_[index]) * (units_[index] / stencils_[index].unit));
    }
  }

  const Problem& problem_;
  const FitOptions& options_;
  bool standardised_;
  double last_batch_share_;
  std::vector<Spacing> spacings_;
  std::vector<double> units_;
  Point parameters_;
  std::vector<Stencil> stencils_;
  std::vector<double> origin_;
  std::vector<double> sums_;
  data::Batches batches_;
};

optimize::Run plan(const Problem& problem, CurveObjective& objective, const Point& start,
                   std::span<const Linearisation> landmarks, const FitOptions& options,
                   const FitSettings& settings) {
  const bool stochastic = is_stochastic(settings);
  const bool stops_itself = !stochastic && !options.epochs;
  optimize::Run run{.start = objective.to_point(start),
                    .optimizer = settings.optimizer,
                    .rate = options.learning_rate,
                    .schedule = settings.schedule,
                    .decay = options.decay.value_or(0),
                    .epochs = 100'000,
                    .tolerance = options.tolerance.value_or(stops_itself ? 1e-10 : 0)};
  const auto is_finite = [](double bound) { return std::isfinite(bound); };
  if (std::ranges::any_of(problem.lower(), is_finite) ||
      std::ranges::any_of(problem.upper(), is_finite)) {
    run.lower = objective.to_point(problem.lower());
    run.upper = objective.to_point(problem.upper());
  }
  double curvature = 1;
  if (derives_rate(settings)) {
    for (const Linearisation& landmark : landmarks) {
      const Curvature there = objective.curvature(objective.to_point(landmark.point()));
      // Neighbours along a curve can all be as sharp as the sharpest.
      curvature = std::max(curvature,
                           there.of_batch(batches_neighbours(settings) ? 1 : settings.batch_size));
    }
    run.rate = safe_rate(settings, curvature, false);
  }
  if (stochastic) {
    run.epochs = stochastic_epochs(problem.rows(), settings.batch_size, curvature);
  }
  run.epochs = options.epochs.value_or(run.epochs);
  return run;
}

// A small gradient is also what a plateau or a long valley has.
void check_convergence(const Problem& problem, const Linearisation& local, const Point& start,
                       GlobalSearch& global_search, const FitOptions& options,
                       optimize::Outcome& outcome) {
  std::string reason = check_degeneracy(problem, local, start, global_search).reason;
  if (reason.empty() && global_search.find_pole(local.point()) &&
      global_search.improves_on(local.point())) {
    reason = "the curve has a pole inside the data, and a better fit exists";
  }
  const bool near = local.offset() <= 1e-3 || local.reach() <= 1e-7 * problem.target_size();
  if (reason.empty() && !near && !options.tolerance) {
    reason = "the gradient is tiny, but the minimum is still far away";
  }
  if (reason.empty() && near) {
    reason = check_curvature(problem, local).reason;
  }
  if (!reason.empty()) {
    outcome.status = Status::stalled;
    outcome.message = reason + "; use the automatic driver, or start elsewhere";
  }
}

}  // namespace

Ending descend(const Problem& problem, const Point& start, GlobalSearch& global_search,
               const FitOptions& options, FitSettings& settings) {
  constexpr std::size_t pilot_leaves = 64;
  const auto order = data::RowOrder::shuffled(problem.rows(), contract::leaf_rows, 0);
  const Problem sample = problem.rows() > pilot_leaves * contract::leaf_rows
                             ? problem.sample(order, pilot_leaves)
                             : problem;
  const std::vector<Linearisation> landmarks = find_landmarks(problem, sample, start, settings);
  CurveObjective objective(problem, start, landmarks, options, settings);
  const optimize::Run run = plan(problem, objective, start, landmarks, options, settings);
  settings.learning_rate = run.rate;
  const Input& input = problem.input();
  const bool stochastic = is_stochastic(settings);
  Supervisor supervisor({input.engine,
                         input.origin,
                         options,
                         settings,
                         stochastic ? objective.steps_per_epoch() : 1,
                         objective.value_scale(),
                         {}});
  std::vector<optimize::Outcome> outcomes =
      stochastic ? supervisor.descend(objective, {&run, 1})
                 : supervisor.descend<optimize::Objective>(objective, {&run, 1});

  Ending ending{std::move(outcomes.front()), {}};
  optimize::Outcome& outcome = ending.outcome;
  outcome.point = objective.reported(outcome.point);
  outcome.objective = NAN;
  if (outcome.status == Status::diverged || (stochastic && !options.score)) {
    return ending;
  }
  const Linearisation& local = ending.local.emplace(
      problem, outcome.point, calibrate_all(problem, outcome.point, central_order), central_order);
  outcome.objective = local.loss();
  if (outcome.status == Status::converged) {
    check_convergence(problem, local, start, global_search, options, outcome);
  }
  return ending;
}

}  // namespace isograd::regression::curve
