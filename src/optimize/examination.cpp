#include "optimize/examination.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <ranges>
#include <utility>

#include "optimize/asymptote.hpp"
#include "optimize/vectors.hpp"

namespace isograd::optimize {
namespace {

// Beyond this many variables, probing each axis would cost more than the run.
constexpr std::size_t most_axes = 256;
// Each sample of a profile is a minimization, so only this many variables get one.
constexpr std::size_t max_profile_count = 4;

// The relative distance within which a minimum must lie.
double accuracy(const Problem& problem) {
  return std::max(1e-7, 128 * problem.precision());
}

class Examiner {
 public:
  Examiner(Problem& problem, std::span<const double> start, const Outcome& outcome,
           std::span<const double> scales, bool excuse_slope)
      : problem_(problem),
        start_(start),
        centre_(outcome.point),
        value_(outcome.value),
        scales_(scales),
        largest_scale_(std::ranges::max(scales)),
        radius_(accuracy(problem)),
        most_steps_(50 + outcome.steps / 2),
        excused_(centre_.size()),
        lowest_(outcome.value) {
    if (excuse_slope) {
      problem.evaluate(centre_, excused_);
    }
  }

  Finding examine() {
    const std::size_t size = centre_.size();
    measure_slack();
    std::vector<double> axis(size);
    for (std::size_t j = 0; size <= most_axes && j < size; ++j) {
      axis[j] = scales_[j];
      probe_both_ways(axis);
      axis[j] = 0;
    }
    // A valley or a saddle can lie askew to every probe, and either the variables' own sizes or a
    // common one may be the units in which descent can follow it.
    const std::vector<std::size_t> free_variables =
        size > 1 ? find_free_variables() : std::vector<std::size_t>{0};
    if (size > 1 && creased_) {
      follow_crease();
    }
    if (lower_.empty() && largest_scale_ > 16 * std::ranges::min(scales_)) {
      descend_again(std::vector<double>(size, largest_scale_));
    }
    if (lower_.empty() && !edge_ && !free_variables.empty() &&
        (has_straight_asymptote(free_variables) ||
         (size > 1 && has_curved_asymptote(free_variables)))) {
      return {Finding::Kind::asymptote};
    }
    if (!lower_.empty()) {
      return {Finding::Kind::lower_point, std::move(lower_)};
    }
    if (edge_) {
      return {Finding::Kind::edge};
    }
    return {rose_ ? Finding::Kind::minimum : Finding::Kind::plateau};
  }

 private:
  double value_along(std::span<const double> direction, double step) {
    probe_.assign(centre_.begin(), centre_.end());
    add_scaled(probe_, step, direction);
    return problem_.value(probe_);
  }

  // Differences below the slack mean nothing: they are rounding, or curvature within the radius.
  void measure_slack() {
    const std::vector<double> direction =
        ScaledObjective(problem_, scales_).reported(make_pseudorandom_direction(centre_.size()));
    slack_ = 16 * problem_.precision() * std::abs(value_);
    const double rounding = slack_;
    std::vector<double> bends;
    for (const double share : {0.03, 0.07, 0.15, 0.3}) {
      const double bend = (value_along(direction, share * radius_) - value_) +
                          (value_along(direction, -share * radius_) - value_);
      bends.push_back(bend);
      if (std::isfinite(bend)) {
        slack_ = std::max(slack_, 4 * std::abs(bend));
      } else {
        edge_ = true;
      }
    }
    // Over ten times the distance a smooth rise grows a hundredfold, and noise does not grow.
    creased_ = !edge_ && slack_ > 1e3 * rounding && std::ranges::is_sorted(bends) &&
               bends.back() < 15 * bends.front();
    crease_slack_ = std::max(rounding, 1e-4 * slack_);
  }

  // Keeps probe_ if it is the lowest yet, and lower than a convex function could be there.
  void consider(double value, double allowance) {
    for (std::size_t j = 0; j < centre_.size(); ++j) {
      allowance += 2 * std::abs(excused_[j] * (probe_[j] - centre_[j]));
    }
    if (value < value_ - allowance && value < lowest_) {
      lowest_ = value;
      lower_ = probe_;
    }
  }

  // Walks outwards until the value rises, so as not to see into another basin; returns that step.
  std::optional<double> probe(std::span<const double> direction, double sign) {
    const double last_step = 4096 * largest_scale_ / norm(direction);
    double floor = value_;
    for (double step = radius_; step < last_step && std::isfinite(step); step *= 4) {
      const double value = value_along(direction, sign * step);
      if (!(value <= floor + slack_)) {
        rose_ = rose_ || value > floor;
        return step;
      }
      consider(value, slack_);
      floor = std::min(floor, value);
    }
    return std::nullopt;
  }

  double probe_both_ways(std::span<const double> direction) {
    const std::optional<double> forwards = probe(direction, 1);
    const std::optional<double> backwards = probe(direction, -1);
    return forwards && backwards ? std::min(*forwards, *backwards) : radius_;
  }

  // From just beside a minimum, descent comes back to it; from beside a saddle it goes elsewhere.
  // Returns the step to the start of that descent.
  double descend_again(std::span<const double> units) {
    const std::vector<double> direction =
        ScaledObjective(problem_, units).reported(make_pseudorandom_direction(units.size()));
    const double step = 4 * probe_both_ways(direction);
    descend_from(step, units, slack_);
    return step;
  }

  // The indices of the variables that descent does not restore after a perturbation, the most
  // displaced first. An isolated minimum has none.
  std::vector<std::size_t> find_free_variables() {
    const double step = descend_again(scales_);
    const std::vector<double> end = probe_;
    const auto select_displaced = [&](std::span<const double> reference) {
      const auto get_displacement = [&](std::size_t j) {
        return std::pair(std::abs(end[j] - reference[j]) / scales_[j], j);
      };
      std::vector<std::size_t> indices;
      for (std::size_t j = 0; j < end.size(); ++j) {
        if (get_displacement(j).first > std::min(step / 256, radius_)) {
          indices.push_back(j);
        }
      }
      std::ranges::sort(indices, std::greater(), get_displacement);
      return indices;
    };
    if (!lower_.empty() || select_displaced(centre_).empty()) {
      return {};
    }
    // The center may only be inexact, in which case descents from both sides agree.
    descend_from(-step, scales_, slack_);
    return select_displaced(probe_);
  }

  AsymptoteTest make_asymptote_test() const {
    const std::uint64_t max_steps = 200 + 10 * std::min<std::size_t>(centre_.size(), 100);
    return {problem_, {start_, centre_, scales_, radius_, slack_, max_steps}};
  }

  // Tests straight lines along which `free_variables` could escape, and records a lower point.
  bool has_straight_asymptote(std::span<const std::size_t> free_variables) {
    const std::size_t size = centre_.size();
    AsymptoteTest test = make_asymptote_test();
    std::vector<double> from_start(size);
    std::vector<double> from_origin(size);
    for (const std::size_t j : free_variables) {
      from_start[j] = centre_[j] - start_[j];
      from_origin[j] = centre_[j];
    }
    if (free_variables.size() > 1 &&
        (test.check_line(from_start) || test.check_line(from_origin))) {
      return true;
    }
    for (const std::size_t j : free_variables | std::views::take(size <= most_axes ? size : 1)) {
      std::vector<double> axis(size);
      axis[j] = 1;
      if (test.check_line(axis)) {
        return true;
      }
    }
    if (const PathSample& lowest = test.get_lowest_sample(); lowest.is_finite()) {
      probe_ = lowest.point;
      consider(lowest.get_upper_bound(), slack_);
    }
    return false;
  }

  // The same for the profiles of `free_variables`.
  bool has_curved_asymptote(std::span<const std::size_t> free_variables) {
    AsymptoteTest test = make_asymptote_test();
    const std::size_t profile_count = centre_.size() <= most_axes ? max_profile_count : 1;
    for (const std::size_t j : free_variables | std::views::take(profile_count)) {
      if (test.check_profile(j)) {
        return true;
      }
    }
    if (const PathSample& lowest = test.get_lowest_sample(); lowest.is_finite()) {
      probe_ = lowest.point;
      // The slack allows for an error within the radius, which cannot explain a distant point.
      const bool is_distant = std::ranges::any_of(free_variables, [&](std::size_t j) {
        return std::abs(probe_[j]) - std::abs(centre_[j]) > scales_[j] / 8;
      });
      consider(lowest.get_upper_bound(), is_distant ? 0 : slack_);
    }
    return false;
  }

  // Descent creeps along a curved crease, and the steep sides make the slack hide its fall. From
  // further away it drops back onto the crease at another place, which on one side is lower.
  void follow_crease() {
    for (double step = 1.0 / 64; lower_.empty() && step > 16 * radius_; step /= 16) {
      descend_from(step, scales_, crease_slack_);
      descend_from(-step, scales_, crease_slack_);
    }
  }

  void descend_from(double step, std::span<const double> units, double slack) {
    ScaledObjective objective(problem_, units);
    Run run{.start = make_pseudorandom_direction(units.size()),
            .optimizer = Optimizer::lbfgs,
            .epochs = most_steps_,
            .tolerance = std::numeric_limits<double>::min()};
    run.first_step = std::abs(step) * norm(run.start);
    for (std::size_t j = 0; j < units.size(); ++j) {
      run.start[j] = centre_[j] / units[j] + step * run.start[j];
    }
    if (!all_finite(run.start)) {
      return;
    }
    const Outcome outcome = descend(objective, {&run, 1}, {})[0];
    probe_ = objective.reported(outcome.point);
    for (std::size_t j = 0; j < units.size(); ++j) {
      if (std::abs(probe_[j] - centre_[j]) > radius_ * scales_[j]) {
        consider(outcome.value, slack);
        return;
      }
    }
  }

  Problem& problem_;
  std::span<const double> start_;
  std::span<const double> centre_;
  double value_;
  std::span<const double> scales_;
  double largest_scale_;
  double radius_;
  std::uint64_t most_steps_;
  // The gradient whose fall is excused, or zeros.
  std::vector<double> excused_;
  double slack_ = 0;
  bool creased_ = false;
  double crease_slack_ = 0;
  std::vector<double> probe_;
  std::vector<double> lower_;
  double lowest_;
  bool rose_ = false;
  bool edge_ = false;
};

}  // namespace

Finding examine(Problem& problem, std::span<const double> start, const Outcome& outcome,
                std::span<const double> scales, bool excuse_slope) {
  return Examiner(problem, start, outcome, scales, excuse_slope).examine();
}

bool same_minimum(Problem& problem, const Minimum& first, const Minimum& second) {
  const auto close = [&](double a, double b) {
    return std::abs(a - b) <= accuracy(problem) * std::max(std::abs(a), std::abs(b));
  };
  if (std::ranges::equal(first.point, second.point, close)) {
    return true;
  }
  // The value's rounding error shows in how unevenly it changes over a very short way.
  std::vector<double> between(first.point.size());
  const auto value_at = [&](double share) {
    for (std::size_t j = 0; j < between.size(); ++j) {
      between[j] = first.point[j] + share * (second.point[j] - first.point[j]);
    }
    return problem.value(between);
  };
  const double higher = std::max(first.value, second.value);
  double noise = 16 * problem.precision() * std::abs(higher);
  for (const double share : {1e-4, 2e-4, 3e-4, 5e-4}) {
    noise = std::max(noise, 4 * std::abs(value_at(share) + value_at(-share) - 2 * first.value));
  }
  // Uneven shares, so that evenly spaced minima cannot hide the ridges between them.
  return std::ranges::all_of(std::initializer_list<double>{0.5, 0.381966, 0.707107, 0.0901699},
                             [&](double share) { return value_at(share) <= higher + noise; });
}

}  // namespace isograd::optimize
