#include "optimize/asymptote.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "optimize/vectors.hpp"

namespace isograd::optimize {
namespace {

constexpr double step_growth = 4;
constexpr int max_search_steps = 100;
// A value is constant once it has not changed up to this multiple of the last relevant distance.
constexpr double constant_range = 4096;
// The bisections that look for an increase before the boundary of the domain.
constexpr int max_boundary_bisections = 16;

// The order of contact comes from the positions of three levels with this ratio.
constexpr double level_ratio = 8;
constexpr double level_tolerance = 0.02;
// Of the range of the values. Lower levels are slow to locate, and show errors of minimization.
constexpr double min_relative_noise = 1e-20;
constexpr int max_level_bisections = 128;
constexpr int max_level_attempts = 4;
// A larger order counts as infinite. At 1e-13, exp(−t²) appears to have order 60.
constexpr double max_contact_order = 14;

bool has_lesser_upper_bound(const PathSample& first, const PathSample& second) {
  return first.get_upper_bound() < second.get_upper_bound();
}

// The position after `previous`, away from `center`. A long step could pass over the region of
// `start`, where the value is known to vary, so the steps approach it geometrically instead.
double choose_next_position(double center, double previous, double start) {
  const double position = center + step_growth * (previous - center);
  if (!(std::min(previous, position) < start && start < std::max(previous, position))) {
    return position;
  }
  const bool is_distant = std::abs(previous - start) > std::max(std::abs(start), 1.0);
  return is_distant ? start + (previous - start) / 16 : start;
}

// Continues from `sample` away from `center` while the value increases.
PathSample find_highest_sample(const Path& path, PathSample sample, double center, double start) {
  for (int count = 0; count < 16; ++count) {
    PathSample next =
        path.move_to(sample, choose_next_position(center, path.get_position(sample), start));
    if (!next.is_finite() || !(next.get_upper_bound() > sample.get_lower_bound())) {
      break;
    }
    sample = std::move(next);
  }
  return sample;
}

// `to` − `from`, without the entries that are small in units of `scales`, which extrapolation would
// magnify.
std::vector<double> compute_dominant_change(std::span<const double> from,
                                            std::span<const double> to,
                                            std::span<const double> scales) {
  std::vector<double> change(from.size());
  double max_change = 0;
  for (std::size_t j = 0; j < change.size(); ++j) {
    change[j] = to[j] - from[j];
    max_change = std::max(max_change, std::abs(change[j]) / scales[j]);
  }
  for (std::size_t j = 0; j < change.size(); ++j) {
    change[j] = std::abs(change[j]) / scales[j] < 1e-3 * max_change ? 0 : change[j];
  }
  return change;
}

struct Bracket {
  PathSample lower;
  PathSample upper;
};

// Narrows `bracket` until its midpoint has a value from `min_value` to `max_value`, and returns
// that midpoint. If the value jumps over that interval, returns the sample above the jump.
PathSample bisect_level(const Path& path, Bracket& bracket, double min_value, double max_value) {
  for (int count = 0; count < max_level_bisections; ++count) {
    PathSample middle = path.sample_midpoint(bracket.lower, bracket.upper, min_value);
    const double position = path.get_position(middle);
    if (position == path.get_position(bracket.lower) ||
        position == path.get_position(bracket.upper)) {
      break;
    }
    if (middle.value >= min_value && middle.value <= max_value) {
      return middle;
    }
    (middle.value < min_value ? bracket.lower : bracket.upper) = std::move(middle);
  }
  return bracket.upper;
}

// Near a zero of order p, the gaps between geometric levels shrink by level_ratio^(1/p) each. On an
// asymptote they stay about equal, or grow.
bool has_infinite_contact_order(const Path& path, const PathSample& lowest,
                                const PathSample& highest, double noise, double start_value) {
  const double range = std::min(highest.value, start_value) - lowest.value;
  noise = std::max({noise, min_relative_noise * range, std::numeric_limits<double>::min()});
  // Cancellation cannot explain more.
  const double max_noise = 1e-2 * std::max(1.0, std::abs(start_value));
  for (int attempt = 0; attempt < max_level_attempts; ++attempt) {
    const auto compute_level = [&](std::size_t index, double tolerance) {
      return lowest.value +
             noise * std::pow(level_ratio, static_cast<double>(index + 1)) * (1 + tolerance);
    };
    if (!(compute_level(2, level_tolerance) < highest.value)) {
      return false;
    }
    Bracket shared{lowest, highest};
    bisect_level(path, shared, compute_level(0, -level_tolerance),
                 compute_level(2, level_tolerance));
    std::vector<double> positions;
    for (std::size_t index = 0; index < 3; ++index) {
      Bracket bracket = shared;
      const double max_value = compute_level(index, level_tolerance);
      const PathSample sample =
          bisect_level(path, bracket, compute_level(index, -level_tolerance), max_value);
      if (!(sample.value <= max_value)) {
        // Cancellation quantizes the values, as in log(1 + exp(−t)); the levels must exceed that.
        noise = level_ratio * (sample.value - lowest.value);
        break;
      }
      positions.push_back(path.get_position(sample));
    }
    if (positions.size() == 3) {
      const double gap_ratio = (positions[0] - positions[1]) / (positions[1] - positions[2]);
      return gap_ratio > std::pow(level_ratio, -1 / max_contact_order);
    }
    if (!(noise <= max_noise)) {
      break;
    }
  }
  return false;
}

}  // namespace

AsymptoteTest::AsymptoteTest(Problem& problem, const Settings& settings)
    : problem_(problem), settings_(settings), start_value_(problem.value(settings.start)) {}

bool AsymptoteTest::check_line(std::span<const double> direction) {
  if (norm(direction) == 0) {
    return false;
  }
  const Path line = Path::make_line(problem_, settings_.scales, direction);
  const std::optional<PathSample> highest = find_asymptote(line, settings_.end);
  if (!highest || direction.size() == 1) {
    return highest.has_value();
  }
  // The line may only magnify an error in another variable, as y does to x in x²·exp(y). If the
  // other variables can remove the excess value, the direction in which they move decides.
  const double line_minimum = line.sample_at(settings_.end).value;
  const PathSample corrected = make_profile(line.get_index()).sample_at(highest->point);
  if (corrected.get_lower_bound() - line_minimum > 1e-3 * (highest->value - line_minimum)) {
    return true;
  }
  const std::vector<double> correction =
      compute_dominant_change(highest->point, corrected.point, settings_.scales);
  return norm(correction) > 0 &&
         find_asymptote(Path::make_line(problem_, settings_.scales, correction), corrected.point)
             .has_value();
}

bool AsymptoteTest::check_profile(std::size_t index) {
  return find_asymptote(make_profile(index), settings_.end).has_value();
}

Path AsymptoteTest::make_profile(std::size_t index) const {
  return Path::make_profile(problem_, settings_.scales, index, settings_.max_steps);
}

// If the path is an asymptote, returns a high sample from its opposite direction.
std::optional<PathSample> AsymptoteTest::find_asymptote(const Path& path,
                                                        std::span<const double> origin) {
  const PathSample center = path.sample_at(origin);
  if (!center.is_finite()) {
    return std::nullopt;
  }
  const std::array halves{search_half_path(path, center, 1), search_half_path(path, center, -1)};
  for (std::size_t side = 0; side < halves.size(); ++side) {
    const HalfPath& half = halves[side];
    const HalfPath& opposite = halves[1 - side];
    const bool decreasing = half.termination == Termination::decreasing;
    if (decreasing || (half.termination != Termination::increased &&
                       opposite.termination == Termination::increased)) {
      PathSample highest = find_highest_sample(path, opposite.last, path.get_position(center),
                                               settings_.start[path.get_index()]);
      if (decreasing ||
          has_infinite_contact_order(path, half.lowest, highest, half.noise, start_value_)) {
        return highest;
      }
    }
  }
  return std::nullopt;
}

// The steps start small and end at the first increase, so the search stays in one basin.
AsymptoteTest::HalfPath AsymptoteTest::search_half_path(const Path& path, const PathSample& origin,
                                                        double sign) {
  const double center = path.get_position(origin);
  const double start = settings_.start[path.get_index()];
  double max_distance = constant_range * std::max({std::ranges::max(settings_.scales),
                                                   std::abs(center), std::abs(start - center)});
  HalfPath half{Termination::constant, origin, origin, origin.error};
  std::optional<double> boundary;
  int bisection_count = 0;
  // One sample's error estimate can miss sparse rounding errors.
  double max_error = origin.error;
  // Of the previous step, and of any step.
  double decrease = 0;
  double max_decrease = 0;
  const double scale = std::max(settings_.scales[path.get_index()], std::abs(center));
  double position = center + sign * settings_.relative_step * scale;
  for (int count = 0; count < max_search_steps && bisection_count < max_boundary_bisections;
       ++count) {
    if (!std::isfinite(position)) {
      // The run has followed the decrease to the limit of the floating-point range.
      half.termination = Termination::decreasing;
      return half;
    }
    if (std::abs(position - center) > max_distance) {
      break;
    }
    if (PathSample sample = path.move_to(half.last, position); sample.is_finite()) {
      max_error = std::max(max_error, sample.error);
      const bool follows_lowest = path.get_position(half.last) == path.get_position(half.lowest);
      half.noise = follows_lowest ? max_error : half.noise;
      half.last = sample;
      if (sample.value - max_error > half.lowest.get_upper_bound()) {
        half.termination = Termination::increased;
        return half;
      }
      const bool was_decreasing = decrease > 0;
      decrease = half.lowest.get_lower_bound() - sample.get_upper_bound();
      if (decrease > 0) {
        max_decrease = std::max(max_decrease, decrease);
        max_distance = std::max(max_distance, constant_range * std::abs(position - center));
        lowest_ = std::min(lowest_, sample, has_lesser_upper_bound);
      } else if (was_decreasing && max_decrease > settings_.value_tolerance &&
                 sample.error > max_decrease / 4) {
        // The decrease has not ended: the error has grown to hide it.
        half.termination = Termination::decreasing;
      }
      half.lowest = std::min(half.lowest, sample, has_lesser_upper_bound);
    } else {
      boundary = position;
    }
    const double previous = path.get_position(half.last);
    position = boundary ? std::midpoint(previous, *boundary)
                        : choose_next_position(center, previous, start);
    bisection_count += boundary ? 1 : 0;
  }
  if (decrease > 0 && !boundary) {
    half.termination = Termination::decreasing;
  }
  return half;
}

}  // namespace isograd::optimize
