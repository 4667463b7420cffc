#include "regression/curve/search.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "derivative/step.hpp"
#include "kernels/contract.hpp"
#include "optimize/settings.hpp"
#include "regression/curve/bundle.hpp"
#include "regression/curve/degeneracy.hpp"
#include "regression/curve/marquardt.hpp"
#include "regression/settings.hpp"
#include "regression/supervisor.hpp"

namespace isograd::regression::curve {
namespace {

constexpr std::uint64_t default_steps = 10'000;
// For the runs on a sample and from a restart point, which count as one step each.
constexpr std::uint64_t side_steps = 500;
constexpr std::uint64_t max_restart_count = 32;
// A restart may raise the loss by this factor, to leave an alias for the frequency that it stands
// for.
constexpr double tied_loss_ratio = 1.001;
// After this many steps, the global search is tried although the solver has not stopped.
constexpr std::uint64_t slow_step_count = 64;
constexpr std::uint64_t slow_step_count_with_guess = 2048;

// Whole leaves of sorted rows can miss a narrow feature, and then the sample's answer is a fit to
// noise. All the rows must see the same slopes there, and ask for no more than a small correction.
bool bears_out(const Linearisation& whole, const Linearisation& sample, const Point& start) {
  if (!whole.finite() || !whole.flat().empty() || whole.rank() < sample.rank()) {
    return false;
  }
  const Point corrected = whole.newton(1);
  for (std::size_t index = 0; index < start.size(); ++index) {
    const double value = whole.point()[index];
    const double size = std::max(std::abs(value), std::abs(start[index]));
    if (whole.slope(index) > 2 * sample.slope(index) ||
        sample.slope(index) > 2 * whole.slope(index) ||
        (start[index] != 0 && std::abs(corrected[index] - value) > size / 8)) {
      return false;
    }
  }
  return true;
}

class Search {
 public:
  Search(const Problem& problem, const Point& start, double start_loss, GlobalSearch& global_search,
         const FitOptions& options, const optimize::Observers& observers)
      : problem_(problem),
        start_(start),
        start_loss_(start_loss),
        global_search_(global_search),
        observers_(observers),
        loss_scale_(loss_scale(options.loss)),
        tolerance_(options.tolerance.value_or(0)),
        most_steps_(options.epochs.value_or(default_steps)),
        steps_were_asked_for_(options.epochs && tolerance_ == 0) {}

  Ending run(std::span<const optimize::Snapshot> resume) {
    optimize::validate(observers_);
    if (resume.empty()) {
      begin();
    } else {
      auto archive = optimize::Archive::reading(resume.front());
      archive(steps_, restart_count_, sampled_);
      solver_.emplace(problem_, archive, tolerance_);
      optimize::Archive::require(archive.exhausted());
    }
    record(*solver_, steps_);
    bool goes_on = !resume.empty() || steps_ == 0 || call_back();
    while (goes_on && steps_ < most_steps_) {
      if (!step()) {
        return conclude();
      }
      if (++steps_ % observers_.history_every.value_or(1) == 0) {
        record(*solver_, steps_);
      }
      goes_on = call_back();
    }
    if (!goes_on) {
      return end(Status::stopped, "stopped by the callback");
    }
    const std::string steps = std::to_string(steps_) + (steps_ == 1 ? " step" : " steps");
    return steps_were_asked_for_
               ? end(Status::completed, "took the " + steps + " asked for")
               : end(Status::max_steps, "no minimum within " + steps +
                                            "; allow more epochs, start nearer to the answer, or "
                                            "bound parameters that run away");
  }

 private:
  void begin() {
    sampled_ = most_steps_ > 0 && start_on_sample();
    if (!sampled_) {
      solver_.emplace(problem_, start_, tolerance_);
      return;
    }
    if (observers_.history) {
      record(Marquardt(problem_, start_, tolerance_), 0);
    }
    steps_ = 1;
  }

  // The long way to the minimum is walked on a sixty-fourth of the leaves.
  bool start_on_sample() {
    const std::size_t leaves = problem_.rows() / contract::leaf_rows;
    if (leaves < 256) {
      return false;
    }
    const auto order = data::RowOrder::shuffled(problem_.rows(), contract::leaf_rows, 0);
    const Problem sample = problem_.sample(order, std::clamp<std::size_t>(leaves / 64, 64, 1024));
    // Far below the offset, about √(parameters/rows), at which all the rows will see its answer.
    constexpr double sample_tolerance = 1e-4;
    const std::optional<Point> found =
        global_search_.has_initial_guess() ? std::nullopt : global_search_.get_best_point();
    const Point& origin = found && std::isfinite(sample.loss(*found)) ? *found : start_;
    Marquardt scout(sample, origin, sample_tolerance);
    if (!scout.run(side_steps) || !scout.local().flat().empty()) {
      return false;
    }
    solver_.emplace(problem_, scout, tolerance_);
    return solver_->loss() <= start_loss_ && bears_out(solver_->local(), scout.local(), origin);
  }

  bool step() {
    // A run whose parameters grow without bound would otherwise never reach a restart.
    const bool is_slow = steps_ == slow_step_count_with_guess ||
                         (steps_ == slow_step_count && !global_search_.has_initial_guess());
    return (is_slow && restart_globally()) || solver_->step() || restart();
  }

  bool is_minimum() const {
    return report_.reason.empty() && (solver_->stationary() || kink_offset_);
  }

  // For a point at which the solver has stopped. Returns whether it has moved to a better one.
  bool restart() {
    kink_offset_.reset();
    const Linearisation& local = solver_->local();
    report_ = local.finite() ? check_degeneracy(problem_, local, start_, global_search_)
                             : DegeneracyReport{};
    // The sample's answer is off any symmetry of the whole, so no saddle attracts a run from it.
    if (report_.reason.empty() && !sampled_ && solver_->stationary()) {
      report_ = check_curvature(problem_, local);
    }
    if (report_.reason.empty() && local.finite() && may_be_on_kink() && resolve_kink()) {
      return true;
    }
    if (is_minimum()) {
      return restart_from_minimum();
    }
    const auto restart_locally = [&](const Point& point) {
      return restart_from(point, Marquardt::cautious) || restart_from(point, Marquardt::bold);
    };
    return restart_globally() || std::ranges::any_of(report_.restart_points, restart_locally) ||
           restart_from(start_, Marquardt::bold);
  }

  // A minimum that the start selected is left only if it may be a fit to noise or has a pole, and
  // then only for one that halves the loss or explains many times more of the variance.
  bool restart_from_minimum() {
    constexpr double min_f_statistic = 4;
    constexpr double min_explained_ratio = 16;
    const Point& point = solver_->point();
    const double loss = solver_->loss();
    if (problem_.is_perfect_fit(loss)) {
      return false;
    }
    if (!global_search_.is_near_initial_guess(point)) {
      return global_search_.improves_on(point) && restart_globally();
    }
    const double explained = problem_.get_target_variance() - loss;
    const double explained_by_chance = loss * static_cast<double>(problem_.size()) /
                                       static_cast<double>(problem_.input().count_unmasked_rows());
    const double required_gain = min_explained_ratio * std::max(explained, explained_by_chance);
    const bool may_be_noise =
        explained < min_f_statistic * explained_by_chance && !global_search_.matches_start(point);
    return (may_be_noise || global_search_.find_pole(point)) && global_search_.improves_on(point) &&
           restart_globally(std::max(0.5, 1 - required_gain / loss));
  }

  // Differences that straddle a kink are inexact, and can balance beside the minimum.
  bool may_be_on_kink() const {
    constexpr std::size_t max_row_count = 65'536;
    const Linearisation& local = solver_->local();
    return !solver_->stationary() || (tolerance_ == 0 && problem_.rows() < max_row_count &&
                                      local.noise() > 64 * local.get_rounding_error() &&
                                      !problem_.is_perfect_fit(local.loss()));
  }

  // Moves to the minimum if it lies on or beside a kink here. Returns whether it has instead found
  // a lower point, from which the solver must go on.
  bool resolve_kink() {
    BundleResult result = minimize_by_bundle(problem_, solver_->local());
    const bool is_lower = result.loss < solver_->loss() - get_loss_tolerance();
    if (result.offset > Marquardt::stationary_offset) {
      if (is_lower) {
        report_.reason = "the loss has a kink here, and falls beside it";
      }
      return is_lower && restart_from(result.point, Marquardt::bold);
    }
    if (!is_lower && !result.is_on_kink && solver_->stationary()) {
      return false;
    }
    // The loss cannot resolve the last digits of the linear parameters, but a linear solve can.
    Point projected =
        solve_linear_parameters(problem_, result.point, global_search_.get_linear_parameters());
    if (problem_.loss(projected) <= result.loss + get_loss_tolerance()) {
      result.point = std::move(projected);
    }
    solver_.emplace(problem_, result.point, tolerance_);
    kink_offset_ = result.offset;
    return false;
  }

  double get_loss_tolerance() const {
    const double loss = solver_->loss();
    return 1e-9 * loss + 8 * solver_->local().get_rounding_error() * std::sqrt(loss);
  }

  bool restart_globally(double max_loss_ratio = tied_loss_ratio) {
    const std::optional<Point>& point = global_search_.get_best_point();
    return point && restart_from(*point, Marquardt::bold, max_loss_ratio);
  }

  bool restart_from(const Point& point, double damping, double max_loss_ratio = tied_loss_ratio) {
    if (restart_count_ >= max_restart_count || !std::isfinite(problem_.loss(point))) {
      return false;
    }
    Marquardt other(problem_, point, tolerance_, damping);
    other.run(side_steps);
    const auto penalize = [&](const Marquardt& solver) {
      return global_search_.compute_penalty(solver.point()) * solver.loss();
    };
    if (!(other.loss() <= max_loss_ratio * solver_->loss() + get_loss_tolerance() &&
          penalize(other) < penalize(*solver_) - get_loss_tolerance())) {
      return false;
    }
    solver_ = std::move(other);
    kink_offset_.reset();
    ++restart_count_;
    return true;
  }

  void record(const Marquardt& solver, std::uint64_t step) {
    if (observers_.history && (history_.empty() || history_.back().step != step)) {
      history_.push_back({step, step, solver.damping(), loss_scale_ * solver.loss(),
                          loss_scale_ * solver.local().gradient_norm(), solver.point()});
    }
  }

  bool call_back() {
    const auto snapshot = [&] {
      optimize::Snapshot result;
      auto archive = optimize::Archive::writing(result);
      archive(steps_, restart_count_, sampled_);
      solver_->save(archive);
      return result;
    };
    const Point& point = solver_->point();
    return !observers_.callback ||
           observers_.callback(0,
                               {steps_, steps_, most_steps_, loss_scale_ * solver_->loss(), point},
                               point, snapshot);
  }

  Ending conclude() {
    if (!solver_->local().finite()) {
      return end(Status::stalled,
                 "the model has no finite slopes here; start elsewhere, or set bounds that keep it "
                 "inside its domain");
    }
    if (!report_.reason.empty()) {
      return end(Status::stalled, report_.reason + "; start elsewhere, or change the model");
    }
    if (kink_offset_) {
      ++steps_;
      return end(Status::converged, "the minimum lies on or beside a kink of the loss");
    }
    if (!solver_->stationary()) {
      return end(Status::stalled,
                 "no step lowers the loss, yet its slope is not zero: the model has a cusp or the "
                 "edge of its domain here, or parameters grow without bound; start elsewhere, or "
                 "set bounds");
    }
    return end(Status::converged, tolerance_ > 0 && solver_->local().offset() <= tolerance_
                                      ? "the offset is within the tolerance"
                                      : "no further step would change the loss");
  }

  Ending end(Status status, std::string message) {
    if (status == Status::converged && restart_count_ > 0) {
      message += ", after " + std::to_string(restart_count_) +
                 (restart_count_ == 1 ? " restart" : " restarts");
    }
    record(*solver_, steps_);
    // Named, because GCC destroys a nested braced list twice if a later member throws.
    optimize::Outcome outcome{.status = status,
                              .message = std::move(message),
                              .point = solver_->point(),
                              .objective = solver_->loss(),
                              .steps = steps_,
                              .epochs = steps_,
                              .history = std::move(history_)};
    return {std::move(outcome), solver_->local(), kink_offset_};
  }

  const Problem& problem_;
  const Point& start_;
  double start_loss_;
  GlobalSearch& global_search_;
  const optimize::Observers& observers_;
  double loss_scale_;
  double tolerance_;
  std::uint64_t most_steps_;
  bool steps_were_asked_for_;

  std::optional<Marquardt> solver_;
  std::uint64_t steps_ = 0;
  std::uint64_t restart_count_ = 0;
  bool sampled_ = false;
  DegeneracyReport report_;
  std::optional<double> kink_offset_;
  History history_;
};

}  // namespace

Ending search(const Problem& problem, const Point& start, double start_loss,
              GlobalSearch& global_search, const FitOptions& options, const FitSettings& settings) {
  const Input& input = problem.input();
  Ending ending;
  const auto loop = [&](const optimize::Observers& observers,
                        std::span<const optimize::Snapshot> resume) {
    ending = Search(problem, start, start_loss, global_search, options, observers).run(resume);
    return std::vector{std::move(ending.outcome)};
  };
  Supervisor supervisor(
      {input.engine, input.origin, options, settings, 1, problem.units().target, {}});
  ending.outcome = std::move(supervisor.supervise(1, problem.size(), loop).front());
  return ending;
}

}  // namespace isograd::regression::curve
