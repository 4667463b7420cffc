#include "optimize/vectors.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace isograd::optimize {
namespace {

template <class Term>
double sum(std::size_t size, Term term) {
  constexpr std::size_t lanes = 8;
  std::array<double, lanes> lane{};
  std::size_t j = 0;
  for (; j + lanes <= size; j += lanes) {
    for (std::size_t k = 0; k < lanes; ++k) {
      lane[k] += term(j + k);
    }
  }
  double tail = 0;
  for (; j < size; ++j) {
    tail += term(j);
  }
  return (((lane[0] + lane[1]) + (lane[2] + lane[3])) +
          ((lane[4] + lane[5]) + (lane[6] + lane[7]))) +
         tail;
}

template <class Entry>
double length(std::size_t size, Entry entry) {
  const auto squares = [&](double scale) {
    return sum(size, [&](std::size_t j) {
      const double scaled = entry(j) * scale;
      return scaled * scaled;
    });
  };
  const double plain = squares(1);
  if (plain > 0x1p-900 && plain < 0x1p900) {
    return std::sqrt(plain);
  }
  const double scale = plain < 1 ? 0x1p600 : 0x1p-600;
  return std::sqrt(squares(scale)) / scale;
}

}  // namespace

double dot(std::span<const double> a, std::span<const double> b) {
  return sum(a.size(), [&](std::size_t j) { return a[j] * b[j]; });
}

double norm(std::span<const double> a) {
  return length(a.size(), [&](std::size_t j) { return a[j]; });
}

double distance(std::span<const double> a, std::span<const double> b) {
  return length(a.size(), [&](std::size_t j) { return a[j] - b[j]; });
}

void add_scaled(std::span<double> y, double factor, std::span<const double> x) {
  for (std::size_t j = 0; j < y.size(); ++j) {
    y[j] += factor * x[j];
  }
}

bool all_finite(std::span<const double> a) {
  return std::all_of(a.begin(), a.end(), [](double entry) { return std::isfinite(entry); });
}

std::vector<double> make_pseudorandom_direction(std::size_t size) {
  std::vector<double> entries(size);
  std::uint64_t state = 1;
  for (double& entry : entries) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const double centered = static_cast<double>(state >> 11) * 0x1p-53 - 0.5;
    entry = centered + std::copysign(0.5, centered);
  }
  return entries;
}

}  // namespace isograd::optimize
