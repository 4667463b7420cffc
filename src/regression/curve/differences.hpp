#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "regression/curve/problem.hpp"

// Finite differences of a whole column of predictions. A parameter's size says little about the
// step that suits it (it may be zero, or a date), so steps are chosen by measuring their error.
namespace isograd::regression::curve {

// A column with more relative error than this is rounding and not slope.
inline constexpr double useless_error = 0.1;

// The evaluations that a column takes, which is also the order of its accuracy.
inline constexpr std::uint64_t forward_order = 1;
inline constexpr std::uint64_t central_order = 2;
inline constexpr std::uint64_t finest_order = max_nodes;

struct Spacing {
  double step = 1;
  // +1 or −1 where the model is defined on that side only.
  double side = 0;
  // Where it was measured: the column's relative error, and the root mean square of step·∂f.
  double error = 0;
  double effect = 0;
};

// The step of a central difference for a parameter whose size is its natural scale.
double usual_step(double value);

// The derivative, times the step, of the polynomial through the point and `order` nodes. The nodes
// lie on both sides of it if the bounds leave room.
Stencil stencil(const Problem& problem, std::size_t parameter, double value, const Spacing& spacing,
                std::uint64_t order);

// The stencil that a fit uses: as above, or the curve's own derivative if it has one.
Stencil fitting_stencil(const Problem& problem, std::size_t parameter, double value,
                        const Spacing& spacing, std::uint64_t order);

// Searches for a step with a small error. Forward differences take theirs from the central one.
Spacing calibrate(const Problem& problem, const Point& point, std::size_t parameter,
                  std::uint64_t order);

// The same for each parameter. Throws ArgumentError if the curve's own Jacobian proves wrong.
std::vector<Spacing> calibrate_all(const Problem& problem, const Point& point, std::uint64_t order);

// The relative error of fitting_stencil's column.
double column_error(const Problem& problem, const Spacing& spacing, std::uint64_t order);

}  // namespace isograd::regression::curve
