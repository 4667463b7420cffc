#pragma once

#include "regression/curve/linearisation.hpp"

namespace isograd::regression::curve {

struct BundleResult {
  Point point;
  double loss;
  // The square root of the fraction of the loss that the bundle's model still promises to remove.
  // It is the offset of a smooth model, and also vanishes at a minimum on a kink.
  double offset;
  // Whether the offset rests on gradients from several sides.
  bool is_on_kink;
};

// A proximal bundle method in the Gauss–Newton metric, for a point at which Levenberg–Marquardt has
// stopped on a kink of the loss. It combines gradients from all sides of the kink: at a minimum,
// their convex hull contains zero.
BundleResult minimize_by_bundle(const Problem& problem, const Linearisation& local);

}  // namespace isograd::regression::curve
