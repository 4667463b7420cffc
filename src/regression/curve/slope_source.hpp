#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <isograd/curve_fit.hpp>

#include "data/views.hpp"

namespace isograd::regression::curve {

inline constexpr std::size_t max_nodes = 6;

// A column of the Jacobian, times `unit`: Σ weights[k]·(f(parameter at nodes[k]) − f), or the
// curve's own derivative. With neither it is zero.
struct Stencil {
  std::size_t parameter = 0;
  double unit = 1;
  bool analytic = false;
  std::size_t count = 0;
  std::array<double, max_nodes> nodes{};
  std::array<double, max_nodes> weights{};
};

// Powers of two that bring the target and the weights near 1, so that their squares can be summed.
struct Units {
  double target = 1;
  double weight = 1;
};

// The features of a leaf of a TermSource.
RowBlock block_of(const kernels::Rows& leaf);

// The linear problem that a curve is near a point: the stencils' columns are its features and the
// residual y − f its target. Each tile is made when a pass asks for it, so no Jacobian is stored.
class SlopeSource final : public data::DerivedSource {
 public:
  SlopeSource(const data::Source& base, const Curve& curve, Units units,
              std::span<const double> point, std::span<const Stencil> stencils);

  std::size_t fetch_bytes(std::size_t rows) const override;
  kernels::Rows fetch(const Engine& engine, const data::RowSet& rows, void* buffer) const override;
  std::size_t fetch_leaves() const override;

 private:
  void fill_leaf(const kernels::Rows& leaf, double* tile, std::size_t stride) const;

  data::TermSource doubles_;
  const Curve& curve_;
  Units units_;
  std::span<const double> point_;
  std::span<const Stencil> stencils_;
  bool analytic_;
};

}  // namespace isograd::regression::curve
