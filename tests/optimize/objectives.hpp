#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <isograd/minimize.hpp>

#include "optimize/descent.hpp"

namespace isograd::test {

using Point = std::span<const double>;

inline constexpr std::array first_order{Optimizer::plain,    Optimizer::momentum,
                                        Optimizer::nesterov, Optimizer::adagrad,
                                        Optimizer::rmsprop,  Optimizer::adam};
inline constexpr std::array schedules{Schedule::constant, Schedule::inverse_time,
                                      Schedule::exponential, Schedule::linear, Schedule::cosine};

inline double square(double x) {
  return x * x;
}

inline double decay_for(Schedule schedule) {
  return schedule == Schedule::inverse_time || schedule == Schedule::exponential ? 0.125 : 0;
}

inline std::vector<std::uint64_t> bits(Point numbers) {
  std::vector<std::uint64_t> result;
  for (const double number : numbers) {
    result.push_back(std::bit_cast<std::uint64_t>(number));
  }
  return result;
}

// A seeded number in [−1, 1).
inline double draw(std::uint64_t& state) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return static_cast<double>(state >> 11) * 0x1p-52 - 1;
}

inline double rosenbrock(Point v, std::span<double> gradient) {
  std::ranges::fill(gradient, 0.0);
  double sum = 0;
  for (std::size_t j = 0; j + 1 < v.size(); ++j) {
    const double valley = v[j + 1] - v[j] * v[j];
    sum += 100 * valley * valley + square(1 - v[j]);
    gradient[j] += -400 * valley * v[j] - 2 * (1 - v[j]);
    gradient[j + 1] += 200 * valley;
  }
  return sum;
}

class Formula : public optimize::Objective {
 public:
  Formula(std::size_t size, FunctionWithGradient function)
      : size_(size), function_(std::move(function)) {}

  std::size_t size() const override { return size_; }

  void evaluate(Point points, std::span<double> values, std::span<double> gradients) override {
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = function_(points.subspan(i * size_, size_), gradients.subspan(i * size_, size_));
    }
  }

 private:
  std::size_t size_;
  FunctionWithGradient function_;
};

// The mean squared error of seeded rows, in order, whose true weights are 2, −1 and then zeros.
class Rows : public optimize::StochasticObjective {
 public:
  Rows(std::size_t rows, std::size_t size, std::size_t batch, double noise = 0.1)
      : rows_(rows), size_(size), batch_(batch), x_(rows * size), y_(rows) {
    std::uint64_t state = 7;
    std::ranges::generate(x_, [&] { return draw(state); });
    for (std::size_t i = 0; i < rows; ++i) {
      y_[i] = 2 * x_[i * size] - x_[i * size + 1] + noise * draw(state);
    }
  }

  bool fused = false;
  bool quadratic = false;
  std::size_t passes = 0;
  std::size_t fused_steps = 0;

  std::size_t size() const override { return size_; }
  std::uint64_t steps_per_epoch() const override { return (rows_ + batch_ - 1) / batch_; }
  bool fuses_plain_steps() const override { return fused; }
  bool is_quadratic() const override { return quadratic; }
  double last_batch_share() const override {
    return static_cast<double>((rows_ - 1) % batch_ + 1) / static_cast<double>(batch_);
  }

  void evaluate(Point points, std::span<double> values, std::span<double> gradients) override {
    ++passes;
    over(0, rows_, points, values, gradients);
  }

  void evaluate_batch(std::uint64_t step, Point points, std::span<double> values,
                      std::span<double> gradients) override {
    const std::size_t first = step % steps_per_epoch() * batch_;
    over(first, std::min(rows_, first + batch_), points, values, gradients);
  }

  void take_plain_steps(std::uint64_t step, Point rates, Point l2, std::span<double> point,
                        double& value_sum) override {
    std::vector<double> gradient(size_);
    for (const double rate : rates) {
      double value = 0;
      evaluate_batch(step++, point, {&value, 1}, gradient);
      value_sum += value;
      for (std::size_t j = 0; j < size_; ++j) {
        point[j] -= rate * (l2.empty() ? gradient[j] : gradient[j] + (2 * l2[j]) * point[j]);
      }
      ++fused_steps;
    }
  }

 private:
  void over(std::size_t first, std::size_t last, Point points, std::span<double> values,
            std::span<double> gradients) const {
    const auto count = static_cast<double>(last - first);
    std::ranges::fill(values, 0.0);
    std::ranges::fill(gradients, 0.0);
    for (std::size_t k = 0; k < values.size(); ++k) {
      const double* point = &points[k * size_];
      double* gradient = &gradients[k * size_];
      for (std::size_t i = first; i < last; ++i) {
        const double* row = &x_[i * size_];
        double residual = -y_[i];
        for (std::size_t j = 0; j < size_; ++j) {
          residual += row[j] * point[j];
        }
        values[k] += residual * residual / count;
        for (std::size_t j = 0; j < size_; ++j) {
          gradient[j] += 2 * residual * row[j] / count;
        }
      }
    }
  }

  std::size_t rows_;
  std::size_t size_;
  std::size_t batch_;
  std::vector<double> x_;
  std::vector<double> y_;
};

// The same rows for descent on full gradients.
inline optimize::Objective& whole(Rows& rows) {
  return rows;
}

template <class AnyObjective>
optimize::Outcome run_alone(AnyObjective& objective, const optimize::Run& run,
                            const optimize::Observers& observers = {}) {
  return optimize::descend(objective, {&run, 1}, observers)[0];
}

}  // namespace isograd::test
