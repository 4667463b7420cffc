#pragma once

// Numbers held as the sum of two doubles, good to about 31 digits (Dekker 1971; Hida, Li and Bailey
// 2001). Every function is forced inline, so none can leave an AVX copy for the linker to pick.
namespace isograd::kernels {

struct DoubleDouble {
  double high;
  double low;
};

// a + b, exactly.
[[gnu::always_inline]] inline DoubleDouble exact_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

// a + b, exactly, when |a| ≥ |b|.
[[gnu::always_inline]] inline DoubleDouble ordered_sum(double a, double b) {
  const double sum = a + b;
  return {sum, b - (sum - a)};
}

[[gnu::always_inline]] inline DoubleDouble operator-(DoubleDouble a) {
  return {-a.high, -a.low};
}

[[gnu::always_inline]] inline DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble highs = exact_sum(a.high, b.high);
  const DoubleDouble lows = exact_sum(a.low, b.low);
  const DoubleDouble sum = ordered_sum(highs.high, highs.low + lows.high);
  return ordered_sum(sum.high, sum.low + lows.low);
}

[[gnu::always_inline]] inline DoubleDouble operator-(DoubleDouble a, DoubleDouble b) {
  return a + -b;
}

[[gnu::always_inline]] inline DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  const double product = a.high * b.high;
  const double error = __builtin_fma(a.high, b.high, -product);
  return ordered_sum(product, error + (a.high * b.low + a.low * b.high));
}

[[gnu::always_inline]] inline DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
  const double first = a.high / b.high;
  const DoubleDouble rest = a - b * DoubleDouble{first, 0};
  const double second = rest.high / b.high;
  const double third = (rest - b * DoubleDouble{second, 0}).high / b.high;
  return ordered_sum(first, second) + DoubleDouble{third, 0};
}

}  // namespace isograd::kernels
