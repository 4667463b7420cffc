#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/leaf_values.hpp"
#include "data/views.hpp"

namespace isograd::data {

// Replaces each masked row by the first unmasked row, with weight 0. A weight of 0 alone does not
// remove a row from a sum, because 0·∞ and 0·NaN are NaN. Row indices are unchanged, so the leaves
// and the reduction tree are the same on any number of ranks.
//
// A row is masked if its weight is 0, or if a feature or target exceeds its entry of
// `max_magnitudes`, which is empty or outlives this source.
class MaskedSource final : public DerivedSource {
 public:
  // Takes one pass, unless `base` has no weights and `max_magnitudes` is empty.
  MaskedSource(const Engine& engine, const Source& base,
               std::span<const double> max_magnitudes = {});

  std::size_t get_masked_row_count() const { return masked_row_count_; }

  // This source, or its base if no row is masked.
  const Source& get_rows() const { return masked_row_count_ == 0 ? base_ : *this; }

  std::size_t fetch_bytes(std::size_t rows) const override;
  kernels::Rows fetch(const Engine& engine, const RowSet& rows, void* buffer) const override;
  std::size_t fetch_leaves() const override;

 private:
  bool is_masked(const LeafValues& values, std::size_t row) const;

  template <class T>
  kernels::Rows copy_masked(const Engine& engine, const kernels::Rows& rows, T* tile) const;

  std::span<const double> max_magnitudes_;
  std::size_t masked_row_count_ = 0;
  // The features and targets of the first unmasked row; zeros if there is none.
  std::vector<double> replacement_row_;
};

// The ascending indices of the rows whose weight is not 0, for a source that one process holds.
std::vector<std::uint64_t> list_nonzero_weight_rows(const Engine& engine, const Source& source);

}  // namespace isograd::data
