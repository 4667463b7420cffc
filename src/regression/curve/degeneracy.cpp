#include "regression/curve/degeneracy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/row_order.hpp"
#include "derivative/step.hpp"
#include "regression/curve/format_number.hpp"

namespace isograd::regression::curve {
namespace {

// The value times a factor, where zero stands for a number of order 1.
double scale_value(const Problem& problem, std::size_t parameter, double value, double factor) {
  const double result = value == 0 ? factor : value * factor;
  return problem.clamp(parameter, std::isfinite(result) ? result : value);
}

// What large changes of the parameters with zero columns do to the loss.
struct PlateauScan {
  // The best scanned point at which the loss differs, if there is one.
  std::vector<Point> edge;
  // Whether the loss rises on both sides of each such parameter, as it does around a threshold that
  // lies between two rows. The plateau is then a minimum, not an asymptote.
  bool is_bounded_minimum = true;
};

PlateauScan scan_plateau(const Problem& problem, const Linearisation& local, const Point& start) {
  std::vector<Indices> groups;
  for (const std::size_t parameter : local.flat()) {
    groups.push_back({parameter});
  }
  if (groups.size() > 1) {
    groups.push_back(local.flat());
  }
  PlateauScan scan;
  double min_loss = differences::infinity;
  const auto is_higher = [&](const Point& point) {
    const double loss = problem.loss(point);
    const bool differs = std::abs(loss - local.loss()) > 16 * local.resolution();
    if (differs && loss < min_loss) {
      min_loss = loss;
      scan.edge = {point};
    }
    return differs && loss > local.loss();
  };
  for (const Indices& group : groups) {
    Point point = local.point();
    bool rises_below = false;
    bool rises_above = false;
    const auto scan_factor = [&](double factor) {
      for (const std::size_t index : group) {
        point[index] = scale_value(problem, index, local.point()[index], factor);
      }
      if (is_higher(point) && factor > 0) {
        (factor < 1 ? rises_below : rises_above) = true;
      }
    };
    for (const double factor : {0.875, 1.125, 0.75, 1.5, 0.5, 2.0, 0.25, 4.0, 0x1p-4, 0x1p4, 0x1p-7,
                                0x1p7, 0x1p-10, 0x1p10, 0x1p-16, 0x1p16, 0x1p-32, 0.0, -1.0}) {
      scan_factor(factor);
    }
    // A lower plateau may lie between this one and the nearest of those factors.
    for (double change = 0x1p-4; rises_below && rises_above && change > 0x1p-40; change /= 2) {
      scan_factor(1 - change);
      scan_factor(1 + change);
    }
    scan.is_bounded_minimum = scan.is_bounded_minimum && rises_below && rises_above;
    for (const std::size_t index : group) {
      point[index] = start[index];
    }
    is_higher(point);
  }
  scan.is_bounded_minimum = scan.is_bounded_minimum && min_loss > local.loss();
  return scan;
}

// Each dependent parameter moves by a different fraction, which breaks any symmetry.
Point perturb_parameters(const Problem& problem, const Linearisation& local, double sign) {
  Point point = local.point();
  for (const std::size_t index : local.entangled()) {
    const double fraction = static_cast<double>(data::hash(0, index) >> 11) * 0x1p-53 - 0.5;
    point[index] = scale_value(problem, index, point[index], 1 + sign * fraction / 2);
  }
  return point;
}

bool increases_rank(const Problem& problem, const Linearisation& local, const Point& point) {
  if (!std::isfinite(problem.loss(point))) {
    return false;
  }
  const Linearisation other(problem, point, calibrate_all(problem, point, finest_order),
                            finest_order);
  return other.rank() > local.rank() && other.dependences() < local.dependences();
}

void check_dependent_columns(const Problem& problem, const Linearisation& local, const Point& start,
                             DegeneracyReport& report) {
  const std::vector<Point> perturbed{perturb_parameters(problem, local, 1),
                                     perturb_parameters(problem, local, -1)};
  if (increases_rank(problem, local, perturbed[0]) ||
      increases_rank(problem, local, perturbed[1]) || increases_rank(problem, local, start)) {
    report.reason = "the effects of " + problem.names(local.entangled()) +
                    " have merged here, though they differ elsewhere";
    report.restart_points.insert(report.restart_points.end(), perturbed.begin(), perturbed.end());
    Point reset = local.point();
    for (const std::size_t index : local.entangled()) {
      reset[index] = start[index];
    }
    report.restart_points.push_back(std::move(reset));
  }
}

}  // namespace

DegeneracyReport check_degeneracy(const Problem& problem, const Linearisation& local,
                                  const Point& start, GlobalSearch& global_search) {
  DegeneracyReport report;
  if (problem.is_perfect_fit(local.loss())) {
    return report;
  }
  PlateauScan plateau = scan_plateau(problem, local, start);
  if (!plateau.edge.empty() && !plateau.is_bounded_minimum) {
    report = {"the model does not respond to small changes of " + problem.names(local.flat()) +
                  " here, though it does to large ones",
              std::move(plateau.edge)};
  }
  if (!local.entangled().empty()) {
    check_dependent_columns(problem, local, start, report);
  }
  // An active bound can explain both a lost rank, as when it zeroes an amplitude, and a poor fit.
  if (!report.reason.empty() || !std::ranges::all_of(local.held(), [&](std::size_t index) {
        return problem.is_fixed(index);
      })) {
    return report;
  }
  const std::size_t rank = local.rank() + (plateau.is_bounded_minimum ? local.flat().size() : 0);
  if (rank + local.held().size() < problem.size() && rank < global_search.get_generic_rank()) {
    report.reason = "the Jacobian has rank " + std::to_string(rank) + " here but " +
                    std::to_string(global_search.get_generic_rank()) + " elsewhere";
  } else if (local.loss() > problem.get_target_variance() + 16 * local.resolution() &&
             !global_search.confirms(local.point())) {
    report.reason = "the MSE, " + format_number(problem.in_data_units(local.loss())) +
                    ", exceeds that of a constant, " +
                    format_number(problem.in_data_units(problem.get_target_variance()));
  }
  return report;
}

DegeneracyReport check_curvature(const Problem& problem, const Linearisation& local) {
  // Far enough for the curvature to outweigh what is left of the slope.
  const double distance = std::max(1e-3 * std::sqrt(local.loss()), 64 * local.reach());
  for (std::size_t direction = 0; direction < local.rank(); ++direction) {
    Point point = problem.move(local.point(), local.compute_direction(direction), distance);
    if (problem.loss(point) < local.loss() - distance * distance / 16 - 16 * local.resolution()) {
      return {"this is a saddle or a maximum of the loss", {std::move(point)}};
    }
  }
  return {};
}

}  // namespace isograd::regression::curve
