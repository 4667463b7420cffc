#include "optimize/update_rule.hpp"

#include <algorithm>
#include <cmath>

#include "optimize/settings.hpp"

namespace isograd::optimize {
namespace {

constexpr double momentum = 0.9;
constexpr double rmsprop_memory = 0.9;
constexpr double adam_memory = 0.999;
constexpr double epsilon = 1e-8;

bool has_momentum(Optimizer optimizer) {
  return optimizer == Optimizer::momentum || optimizer == Optimizer::nesterov ||
         optimizer == Optimizer::adam;
}

}  // namespace

UpdateRule::UpdateRule(Optimizer optimizer, std::size_t size)
    : optimizer_(optimizer),
      first_(has_momentum(optimizer) ? size : 0),
      second_(is_adaptive(optimizer) ? size : 0) {}

void UpdateRule::apply(double rate, std::span<const double> gradient, std::span<double> point) {
  const std::size_t size = point.size();
  const double* __restrict g = gradient.data();
  double* __restrict v = point.data();
  double* __restrict m = first_.data();
  double* __restrict s = second_.data();
  switch (optimizer_) {
    case Optimizer::plain:
    case Optimizer::lbfgs:  // With no curvature to go by, L-BFGS steps down the gradient.
      for (std::size_t j = 0; j < size; ++j) {
        v[j] -= rate * g[j];
      }
      return;
    case Optimizer::momentum:
      for (std::size_t j = 0; j < size; ++j) {
        m[j] = momentum * m[j] + g[j];
        v[j] -= rate * m[j];
      }
      return;
    case Optimizer::nesterov:  // v is the look-ahead point, so a step needs one gradient.
      for (std::size_t j = 0; j < size; ++j) {
        m[j] = momentum * m[j] + g[j];
        v[j] -= rate * (g[j] + momentum * m[j]);
      }
      return;
    case Optimizer::adagrad:
      for (std::size_t j = 0; j < size; ++j) {
        s[j] += g[j] * g[j];
        v[j] -= rate * g[j] / (std::sqrt(s[j]) + epsilon);
      }
      return;
    case Optimizer::rmsprop:
      for (std::size_t j = 0; j < size; ++j) {
        s[j] = rmsprop_memory * s[j] + (1 - rmsprop_memory) * (g[j] * g[j]);
        v[j] -= rate * g[j] / (std::sqrt(s[j]) + epsilon);
      }
      return;
    case Optimizer::adam: {
      // Once a power no longer shows beside 1 it is dropped, before it turns subnormal and slow.
      first_power_ = first_power_ < 0x1p-60 ? 0 : first_power_ * momentum;
      second_power_ = second_power_ < 0x1p-60 ? 0 : second_power_ * adam_memory;
      const double unbiased_rate = rate / (1 - first_power_);
      const double unbias = 1 / (1 - second_power_);
      for (std::size_t j = 0; j < size; ++j) {
        m[j] = momentum * m[j] + (1 - momentum) * g[j];
        s[j] = adam_memory * s[j] + (1 - adam_memory) * (g[j] * g[j]);
        v[j] -= unbiased_rate * m[j] / (std::sqrt(s[j] * unbias) + epsilon);
      }
      return;
    }
  }
}

void UpdateRule::effective_rates(double rate, std::span<double> rates) const {
  if (!is_adaptive(optimizer_)) {
    std::ranges::fill(rates, has_momentum(optimizer_) ? rate / (1 - momentum) : rate);
    return;
  }
  const double unbias = optimizer_ == Optimizer::adam ? 1 / (1 - second_power_) : 1;
  for (std::size_t j = 0; j < rates.size(); ++j) {
    rates[j] = rate / (std::sqrt(second_[j] * unbias) + epsilon);
  }
}

void UpdateRule::drop_momentum() {
  std::ranges::fill(first_, 0.0);
  first_power_ = 1;
}

void UpdateRule::exchange(Archive& archive) {
  archive(first_, second_, first_power_, second_power_);
}

}  // namespace isograd::optimize
