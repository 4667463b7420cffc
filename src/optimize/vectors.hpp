#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace isograd::optimize {

// Sums run over eight lanes that are folded pairwise, so their order is fixed and they vectorise.
double dot(std::span<const double> a, std::span<const double> b);

// ‖a‖ and ‖a − b‖, free of overflow and underflow in the squares.
double norm(std::span<const double> a);
double distance(std::span<const double> a, std::span<const double> b);

// y += factor·x
void add_scaled(std::span<double> y, double factor, std::span<const double> x);

bool all_finite(std::span<const double> a);

// A fixed vector with entries of magnitude 1/2 to 1, which no symmetry of a function aligns with.
std::vector<double> make_pseudorandom_direction(std::size_t size);

}  // namespace isograd::optimize
