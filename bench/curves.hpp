#pragma once

#include <cmath>
#include <cstddef>

// The models of the curve fits, for doubles and for the dual numbers of Ceres.
namespace isograd::bench {

struct Saturation {
  static constexpr std::size_t parameters = 2;

  template <class T>
  static T at(double x, const T* b) {
    using std::exp;
    return b[0] * (1.0 - exp(-b[1] * x));
  }
};

// Two Gaussian peaks on a decaying baseline.
struct Peaks {
  static constexpr std::size_t parameters = 8;

  template <class T>
  static T at(double x, const T* b) {
    using std::exp;
    const T first = (x - b[3]) / b[4];
    const T second = (x - b[6]) / b[7];
    return b[0] * exp(-b[1] * x) + b[2] * exp(-first * first) + b[5] * exp(-second * second);
  }
};

}  // namespace isograd::bench
