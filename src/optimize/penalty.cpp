#include "optimize/penalty.hpp"

#include <algorithm>
#include <cmath>

namespace isograd::optimize {

Penalty::Penalty(const Run& run, std::uint64_t steps_per_epoch)
    : run_(run),
      steps_per_epoch_(static_cast<double>(steps_per_epoch)),
      credit_down_(run.l1.size()),
      credit_up_(run.l1.size()) {}

double Penalty::value(std::span<const double> point) const {
  double sum = 0;
  for (std::size_t j = 0; j < run_.l2.size(); ++j) {
    sum += run_.l2[j] * point[j] * point[j];
  }
  for (std::size_t j = 0; j < run_.l1.size(); ++j) {
    sum += run_.l1[j] * std::abs(point[j]);
  }
  return sum;
}

void Penalty::add_l2(std::span<const double> point, std::span<double> gradient) const {
  const std::span<const double> l2 = run_.l2;
  for (std::size_t j = 0; j < l2.size(); ++j) {
    gradient[j] += (2 * l2[j]) * point[j];
  }
}

// Soft thresholding alone leaves no zeros under noisy gradients. As in the cumulative penalty of
// Tsuruoka, Tsujii and Ananiadou (2009), pull that a coordinate at zero did not need is kept
// against later noise. At most an epoch's worth is kept, so a coordinate can still leave zero,
// and with full gradients this is plain soft thresholding.
void Penalty::shrink(std::span<const double> rates, std::span<double> point) {
  for (std::size_t j = 0; j < run_.l1.size(); ++j) {
    const double weight = run_.l1[j];
    credit_down_[j] = std::min(credit_down_[j] + weight, steps_per_epoch_ * weight);
    credit_up_[j] = std::min(credit_up_[j] + weight, steps_per_epoch_ * weight);
    if (point[j] == 0) {
      continue;
    }
    double& credit = point[j] > 0 ? credit_down_[j] : credit_up_[j];
    double& opposite = point[j] > 0 ? credit_up_[j] : credit_down_[j];
    const double reach = credit * rates[j];
    double spent = credit;
    if (std::abs(point[j]) <= reach) {
      spent = std::min(credit, std::abs(point[j]) / rates[j]);
      point[j] = 0;
    } else {
      point[j] -= std::copysign(reach, point[j]);
    }
    credit -= spent;
    opposite += spent;
  }
}

void Penalty::project(std::span<double> point) const {
  for (std::size_t j = 0; j < run_.lower.size(); ++j) {
    point[j] = std::max(point[j], run_.lower[j]);
  }
  for (std::size_t j = 0; j < run_.upper.size(); ++j) {
    point[j] = std::min(point[j], run_.upper[j]);
  }
}

bool Penalty::blocks(std::size_t j, double position, double direction) const {
  return (direction < 0 && !run_.lower.empty() && position <= run_.lower[j]) ||
         (direction > 0 && !run_.upper.empty() && position >= run_.upper[j]);
}

void Penalty::least_subgradient(std::span<const double> point, std::span<const double> gradient,
                                std::span<double> least) const {
  for (std::size_t j = 0; j < point.size(); ++j) {
    const double weight = run_.l1.empty() ? 0 : run_.l1[j];
    const double pull =
        point[j] == 0 ? std::clamp(-gradient[j], -weight, weight) : std::copysign(weight, point[j]);
    const double slope = gradient[j] + pull;
    least[j] = blocks(j, point[j], -slope) ? 0 : slope;
  }
}

}  // namespace isograd::optimize
