#pragma once

#include <isograd/fit.hpp>

namespace isograd::regression::curve {

// As regression::resolve, for a curve. Levenberg–Marquardt has steps to count, watch and save, so
// those options imply no descent here. Throws ArgumentError.
FitSettings resolve(FitOptions options, const Shape& shape);

}  // namespace isograd::regression::curve
