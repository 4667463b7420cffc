#include "measure/digest.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "data/row_order.hpp"

namespace isograd::measure {

std::uint64_t digest(std::span<const double> values) {
  std::uint64_t state = values.size();
  for (const double value : values) {
    state = data::hash(state, std::bit_cast<std::uint64_t>(value));
  }
  return state;
}

double relative_difference(std::span<const double> values, std::span<const double> expected) {
  double difference = 0;
  double size = 0;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const double apart = std::abs(values[index] - expected[index]);
    if (std::isnan(apart)) {
      return apart;
    }
    difference = std::max(difference, apart);
    size = std::max(size, std::abs(expected[index]));
  }
  return difference == 0 ? 0 : difference / size;
}

}  // namespace isograd::measure
