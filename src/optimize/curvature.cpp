#include "optimize/curvature.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "optimize/vectors.hpp"

namespace isograd::optimize {

void Curvature::remember(std::vector<double>& step, std::vector<double>& change) {
  const double product = dot(step, change);
  if (!(product > 0) || !std::isfinite(product)) {
    return;
  }
  if (pairs_.size() < capacity) {
    pairs_.push_back({step, change, product});
    return;
  }
  std::rotate(pairs_.begin(), pairs_.begin() + 1, pairs_.end());
  pairs_.back().step.swap(step);
  pairs_.back().change.swap(change);
  pairs_.back().product = product;
}

void Curvature::multiply(std::span<double> vector) const {
  std::array<double, capacity> weights{};
  for (std::size_t i = pairs_.size(); i-- > 0;) {
    weights[i] = dot(pairs_[i].step, vector) / pairs_[i].product;
    add_scaled(vector, -weights[i], pairs_[i].change);
  }
  const double change = norm(pairs_.back().change);
  const double scale = pairs_.back().product / change / change;
  for (double& entry : vector) {
    entry *= scale;
  }
  for (std::size_t i = 0; i < pairs_.size(); ++i) {
    const double correction = dot(pairs_[i].change, vector) / pairs_[i].product;
    add_scaled(vector, weights[i] - correction, pairs_[i].step);
  }
}

void Curvature::exchange(Archive& archive, std::size_t size) {
  std::uint64_t count = pairs_.size();
  archive(count);
  Archive::require(count <= capacity);
  pairs_.resize(count);
  for (Pair& pair : pairs_) {
    pair.step.resize(size);
    pair.change.resize(size);
    archive(pair.step, pair.change, pair.product);
  }
}

}  // namespace isograd::optimize
