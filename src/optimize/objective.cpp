#include "optimize/objective.hpp"

#include "optimize/vectors.hpp"

namespace isograd::optimize {

double Objective::stationarity(std::span<const double> /*point*/,
                               std::span<const double> gradient) const {
  return norm(gradient);
}

}  // namespace isograd::optimize
