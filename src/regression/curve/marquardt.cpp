#include "regression/curve/marquardt.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "regression/curve/projection.hpp"

namespace isograd::regression::curve {
namespace {

constexpr double no_damping = 0x1p-100;

// Scales that never fell would hold a parameter back long after its slope had; scales that fell at
// once would let it leap to where it has no effect.
constexpr double scale_memory = 0.75;

// Below this offset a step changes no digit of the loss.
constexpr double negligible_offset = 1e-8;

// Errors in the slopes move the answer only as far as they line up with the residuals, which over
// many rows is a small part of this bound on the offset.
constexpr double harmless_error = 1e-5;

// Up to this many rows, passes are cheap enough to spend on the last digits.
bool is_small(const Problem& problem) {
  return problem.rows() < 16384;
}

std::uint64_t first_order(const Problem& problem) {
  return is_small(problem) ? central_order : forward_order;
}

}  // namespace

void Marquardt::State::exchange(optimize::Archive& archive) {
  archive(point, scales, order, loss, damping, last_reach, polishing);
  for (Spacing& spacing : spacings) {
    archive(spacing.step, spacing.side, spacing.error, spacing.effect);
  }
}

Marquardt::State Marquardt::fresh(const Problem& problem, const Point& start, double damping,
                                  std::uint64_t order) {
  return {.point = start,
          .spacings = calibrate_all(problem, start, central_order),
          .scales = Point(start.size()),
          .order = order,
          .damping = damping};
}

Marquardt::State Marquardt::inherited(const Problem& problem, State sampled) {
  return {.point = std::move(sampled.point),
          .spacings = std::move(sampled.spacings),
          .scales = Point(problem.size()),
          .order = sampled.order == finest_order ? finest_order : first_order(problem),
          .damping = no_damping};
}

Marquardt::State Marquardt::restored(const Problem& problem, optimize::Archive& archive) {
  const std::size_t size = problem.size();
  State state{Point(size), std::vector<Spacing>(size), Point(size)};
  state.exchange(archive);
  optimize::Archive::require(state.order >= forward_order && state.order <= finest_order &&
                             state.damping > 0);
  for (std::size_t index = 0; index < size; ++index) {
    optimize::Archive::require(state.point[index] == problem.clamp(index, state.point[index]));
  }
  return state;
}

Marquardt::Marquardt(const Problem& problem, State state, double tolerance, Indices linear)
    : problem_(&problem),
      tolerance_(tolerance),
      linear_(std::move(linear)),
      state_(std::move(state)),
      local_(linearise(state_.point, state_.order)) {
  adopt(local_);
}

Marquardt::Marquardt(const Problem& problem, const Point& start, double tolerance, double damping)
    : Marquardt(problem, fresh(problem, start, damping, first_order(problem)), tolerance) {}

Marquardt::Marquardt(const Problem& problem, const Point& start, double tolerance, Indices linear)
    : Marquardt(problem, fresh(problem, start, 100 * bold, forward_order), tolerance,
                std::move(linear)) {}

Marquardt::Marquardt(const Problem& problem, const Marquardt& sampled, double tolerance)
    : Marquardt(problem, inherited(problem, sampled.state_), tolerance) {}

Marquardt::Marquardt(const Problem& problem, optimize::Archive& archive, double tolerance)
    : Marquardt(problem, restored(problem, archive), tolerance) {
  archive(finished_, state_.point, state_.loss);
}

void Marquardt::save(optimize::Archive& archive) const {
  State state = state_;
  state.point = local_.point();
  state.exchange(archive);
  Point point = state_.point;
  bool finished = finished_;
  archive(finished, point, state.loss);
}

Linearisation Marquardt::linearise(Point point, std::uint64_t order) const {
  return {*problem_, std::move(point), state_.spacings, order};
}

void Marquardt::adopt(Linearisation local) {
  local_ = std::move(local);
  state_.point = local_.point();
  state_.loss = local_.loss();
  for (std::size_t index = 0; local_.finite() && index < problem_->size(); ++index) {
    state_.scales[index] = std::max(state_.scales[index], local_.slope(index));
  }
  for (const std::size_t index : linear_) {
    state_.scales[index] = 0;
  }
}

// A step suits a parameter for as long as it moves the predictions by about as much.
void Marquardt::move_to(Linearisation local, std::uint64_t order) {
  constexpr double drift = 16;
  state_.last_reach = local_.reach();
  state_.order = order;
  bool changed = false;
  for (std::size_t index = 0; index < problem_->size(); ++index) {
    state_.scales[index] *= scale_memory;
    Spacing& spacing = state_.spacings[index];
    const double effect = local.slope(index) * spacing.step;
    if (!(effect <= drift * spacing.effect && spacing.effect <= drift * effect)) {
      spacing = calibrate(*problem_, local.point(), index, order);
      changed = true;
    }
  }
  adopt(changed ? linearise(local.point(), order) : std::move(local));
}

void Marquardt::recalibrate(std::uint64_t order) {
  state_.order = order;
  state_.spacings = calibrate_all(*problem_, state_.point, order);
  adopt(linearise(state_.point, order));
}

bool Marquardt::meets_tolerance() const {
  // Coarse differences can take a column for dependent, and so hide what it has to offer.
  const bool sees_all =
      state_.order == finest_order || local_.rank() + local_.held().size() == problem_->size();
  const bool at_rounding = !is_small(*problem_) && local_.reach() <= local_.noise() &&
                           local_.reach() <= 1e-14 * problem_->target_size();
  return local_.loss() == 0 ||
         (sees_all && ((tolerance_ > 0 && local_.offset() <= tolerance_) || at_rounding));
}

// Whether the steps shrink so fast that the next leaves a negligible offset.
bool Marquardt::is_one_step_away() const {
  const double offset = local_.offset();
  return !is_small(*problem_) && tolerance_ == 0 &&
         local_.rank() + local_.held().size() == problem_->size() && offset <= 1e-4 &&
         local_.offset_error() <= harmless_error &&
         (offset <= negligible_offset || 64 * local_.reach() <= state_.last_reach);
}

// It needs no slopes, but its loss must bear out the promise.
bool Marquardt::take_last_step() {
  Point to = local_.newton(1);
  const double loss = problem_->loss(to);
  const double promise = local_.reach() * local_.reach();
  // The share by which the promise is missed is also the share of the offset that remains.
  const double allowed = negligible_offset * local_.offset() * local_.loss() + local_.resolution();
  if (!(std::abs(local_.loss() - promise - loss) <= allowed)) {
    return false;
  }
  state_.point = std::move(to);
  state_.loss = loss;
  finished_ = true;
  return true;
}

// A straight step leaves the floor of a curved valley. The slopes where it lands lead back down,
// and a heavier damping keeps that second step from going any further along.
Linearisation Marquardt::corrected(Linearisation trial, double promise, std::uint64_t order) const {
  if (!trial.finite() || trial.loss() <= local_.loss() - promise / 2) {
    return trial;
  }
  Point back = trial.damped(16 * state_.damping, state_.scales);
  if (!(trial.loss() - trial.promise(back) < local_.loss() - promise / 4)) {
    return trial;
  }
  Linearisation second = linearise(std::move(back), order);
  return second.loss() < trial.loss() ? std::move(second) : std::move(trial);
}

// `ratio` is the fall of the loss over what was promised; NaN fails, which shortens the step. A
// parameter that changes sign may carry a pole across the rows, so that step must go as predicted.
bool Marquardt::is_trusted(const Point& to, double ratio) const {
  for (std::size_t index = 0; index < to.size(); ++index) {
    const auto [low, high] = std::minmax(state_.point[index], to[index]);
    if (low < 0 && high > 0 && !std::ranges::binary_search(linear_, index)) {
      return std::abs(ratio - 1) < 0.02;
    }
  }
  return ratio > 1e-4;
}

bool Marquardt::take_damped_step() {
  const std::uint64_t order =
      std::max(state_.order, local_.offset() < 0.03 && local_.offset_error() > harmless_error
                                 ? central_order
                                 : forward_order);
  for (double growth = 2; std::isfinite(state_.damping); growth = std::min(2 * growth, 16.0)) {
    Point to = local_.damped(state_.damping, state_.scales);
    const double promise = local_.promise(to);
    if (to == state_.point || std::abs(promise) <= local_.resolution() / 16) {
      break;
    }
    if (promise > 0) {
      to = solve_linear_parameters(*problem_, std::move(to), linear_);
      Linearisation trial = corrected(linearise(std::move(to), order), promise, order);
      if (const double ratio = (local_.loss() - trial.loss()) / promise;
          is_trusted(trial.point(), ratio)) {
        const double excess = 2 * ratio - 1;
        const double least = std::abs(ratio - 1) < 0.01 ? 0.1 : 1.0 / 3;
        state_.damping =
            std::max(no_damping, state_.damping * std::max(least, 1 - excess * excess * excess));
        move_to(std::move(trial), order);
        return true;
      }
    }
    state_.damping = std::max(state_.damping * growth, local_.least_damping(state_.scales) / 64);
  }
  state_.damping = no_damping;
  return false;
}

// Large residuals make whole steps overshoot, so shorter ones are tried too.
bool Marquardt::polish() {
  for (const double share : {1.0, 0.5, 0.125}) {
    Point to = local_.newton(share);
    if (to == state_.point) {
      break;
    }
    Linearisation trial = linearise(std::move(to), state_.order);
    if (trial.reach() < (1 - share / 32) * local_.reach() && trial.rank() >= local_.rank() &&
        trial.loss() <= local_.loss() + 4 * local_.resolution()) {
      state_.polishing = true;
      move_to(std::move(trial), state_.order);
      return true;
    }
    if (local_.offset() <= local_.offset_error() || local_.reach() <= local_.noise()) {
      break;
    }
  }
  return false;
}

bool Marquardt::step() {
  if (finished_ || (local_.finite() && meets_tolerance())) {
    return false;
  }
  if (is_one_step_away() && take_last_step()) {
    return true;
  }
  const auto descends = [&] {
    return !state_.polishing && local_.reach() * local_.reach() > local_.resolution() &&
           take_damped_step();
  };
  if (descends()) {
    return true;
  }
  // The fault may lie with the slopes, or with scales that remember a place far from here.
  if (!state_.polishing) {
    std::ranges::fill(state_.scales, 0.0);
    state_.damping = no_damping;
    if (state_.order == forward_order) {
      state_.order = central_order;
      adopt(linearise(state_.point, central_order));
      return step();
    }
    recalibrate(finest_order);
  }
  return local_.finite() && !meets_tolerance() && (descends() || polish());
}

bool Marquardt::run(std::uint64_t most_steps) {
  for (std::uint64_t steps = 0; steps < most_steps; ++steps) {
    if (!step()) {
      return stationary();
    }
  }
  return false;
}

bool Marquardt::stationary() const {
  const double allowed = std::clamp(local_.offset_error(), stationary_offset, 1e-3);
  return finished_ || (local_.finite() && (meets_tolerance() || local_.offset() <= allowed ||
                                           local_.reach() <= 8 * local_.noise()));
}

}  // namespace isograd::regression::curve
