#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "optimize/path.hpp"
#include "optimize/problem.hpp"

namespace isograd::optimize {

// Detects an infimum that is approached only at infinity. A path through the end point of a run is
// an asymptote if the value never rises along it in one direction, and either keeps decreasing or
// decays to its limit with no finite order of contact: like 1/t or exp(−t), unlike max(0, −t)^p.
class AsymptoteTest {
 public:
  struct Settings {
    // The first and last points of the run.
    std::span<const double> start;
    std::span<const double> end;
    // The magnitude of each variable, and the first step as a fraction of it.
    std::span<const double> scales;
    double relative_step;
    // A decrease up to this size is within the accuracy of `end`.
    double value_tolerance;
    // The limit for each constrained minimization.
    std::uint64_t max_steps;
  };

  AsymptoteTest(Problem& problem, const Settings& settings);

  // Tests the straight line through `end`. False if `direction` is zero.
  bool check_line(std::span<const double> direction);

  // Tests the profile of variable `index`, which follows a curved valley.
  bool check_profile(std::size_t index);

  // The lowest sample that a significant decrease led to on any path; not finite if there is none.
  const PathSample& get_lowest_sample() const { return lowest_; }

 private:
  // How the search along one direction of a path ended. `constant` includes leaving the domain.
  enum class Termination { increased, constant, decreasing };

  struct HalfPath {
    Termination termination;
    PathSample lowest;
    // The last finite sample.
    PathSample last;
    // The largest error up to the sample after `lowest`.
    double noise;
  };

  Path make_profile(std::size_t index) const;
  std::optional<PathSample> find_asymptote(const Path& path, std::span<const double> origin);
  HalfPath search_half_path(const Path& path, const PathSample& origin, double sign);

  Problem& problem_;
  Settings settings_;
  double start_value_;
  PathSample lowest_;
};

}  // namespace isograd::optimize
