#pragma once

#include <string>
#include <vector>

#include "regression/curve/global_search.hpp"
#include "regression/curve/linearisation.hpp"

// Tests for evidence that a point at which no step lowers the loss is not the answer.
namespace isograd::regression::curve {

struct DegeneracyReport {
  // Empty if there is no such evidence.
  std::string reason;
  // Points from which a new local search may reach a lower loss.
  std::vector<Point> restart_points;
};

// Finds a Jacobian that is rank-deficient here but not everywhere: a plateau, an asymptote or two
// terms that have merged. Then finds a fit worse than a constant that the global search does not
// confirm.
DegeneracyReport check_degeneracy(const Problem& problem, const Linearisation& local,
                                  const Point& start, GlobalSearch& global_search);

// Finds negative curvature, which JᵀJ cannot show. A symmetric start can lead straight to a saddle.
DegeneracyReport check_curvature(const Problem& problem, const Linearisation& local);

}  // namespace isograd::regression::curve
