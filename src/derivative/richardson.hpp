#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "derivative/step.hpp"

namespace isograd::differences {

// A number and a bound on its absolute error.
struct Estimate {
  double value = not_a_number;
  double error = infinity;
};

// One step of Richardson's extrapolation to h = 0. `fine` and `coarse` have errors proportional to
// h^p, and `ratio` is (coarse h / fine h)^p.
inline double extrapolate(double fine, double coarse, double ratio) {
  return fine + (fine - coarse) / (ratio - 1);
}

// Neville's table over difference quotients at growing steps, which need not grow evenly.
class Richardson {
 public:
  // The quotients' error is a series in h (one-sided formulas) or in h² (symmetric ones).
  enum class Series { all_powers, even_powers };

  explicit Richardson(Series series) : series_(series) {}

  // Takes a quotient, with the error that rounding gives it, at a step larger than all before.
  // Returns the best extrapolation that uses it. An entry's truncation error is judged by its
  // distance from the entries of the same and the next lower order at finer steps.
  Estimate add(double step, Estimate quotient) {
    const std::array<Estimate, depth> finer = row_;
    std::copy_backward(steps_.begin(), steps_.end() - 1, steps_.end());
    steps_[0] = step;
    row_[0] = quotient;
    for (std::size_t order = 1; order <= std::min(rows_, depth - 1); ++order) {
      const double growth = step / steps_[order];
      const double ratio = series_ == Series::even_powers ? growth * growth : growth;
      const Estimate& fine = finer[order - 1];
      const Estimate& coarse = row_[order - 1];
      row_[order] = {extrapolate(fine.value, coarse.value, ratio),
                     fine.error + (fine.error + coarse.error) / (ratio - 1)};
    }
    finest_step_ = step;
    Estimate best{quotient.value, infinity};
    for (std::size_t order = 0; order < std::min(rows_, depth); ++order) {
      const double value = row_[order].value;
      const double lower = finer[order == 0 ? 0 : order - 1].value;
      const double truncation =
          std::max(2 * std::abs(value - lower), std::abs(value - finer[order].value));
      const double error = truncation + row_[order].error;
      if (error < best.error) {
        best = {value, error};
        finest_step_ = steps_[order];
      }
    }
    ++rows_;
    return best;
  }

  // The smallest step in the extrapolation last returned, which weighs most in it.
  double finest_step() const { return finest_step_; }

 private:
  static constexpr std::size_t depth = 8;

  Series series_;
  std::size_t rows_ = 0;
  double finest_step_ = 0;
  // From the newest step back.
  std::array<double, depth> steps_{};
  // row_[k] uses the newest k + 1 quotients; its error is that of rounding alone.
  std::array<Estimate, depth> row_{};
};

}  // namespace isograd::differences
