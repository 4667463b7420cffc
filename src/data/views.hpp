#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <isograd/parameters.hpp>

#include "data/pass.hpp"
#include "data/source.hpp"

// Sources that are made from another as they are read, and never stored.
namespace isograd::data {

class DerivedSource : public Source {
 public:
  std::size_t fetch_leaves() const override { return base_.fetch_leaves(); }
  const Distribution* distribution() const override { return base_.distribution(); }
  std::size_t original_row(std::size_t row) const override { return base_.original_row(row); }

 protected:
  DerivedSource(const Source& base, const Shape& shape, bool is_float)
      : Source(shape, is_float), base_(base) {}

  // The column stride of a tile of `rows` rows in this source's scalar type.
  std::size_t get_tile_stride(std::size_t rows) const;

  const Source& base_;
};

// The targets and weights alone.
class TargetSource final : public DerivedSource {
 public:
  explicit TargetSource(const Source& base);

  std::size_t fetch_bytes(std::size_t rows) const override { return base_.fetch_bytes(rows); }
  kernels::Rows fetch(const Engine& engine, const RowSet& rows, void* buffer) const override;
};

// The rows with only the given features, which must outlive it.
class FeatureSource final : public DerivedSource {
 public:
  FeatureSource(const Source& base, std::span<const std::size_t> features);

  std::size_t fetch_bytes(std::size_t rows) const override {
    return get_tile_stride(rows) * row_bytes();
  }
  kernels::Rows fetch(const Engine& engine, const RowSet& rows, void* buffer) const override;
  std::size_t fetch_leaves() const override { return 1; }

 private:
  std::span<const std::size_t> features_;
};

// The rows with only `count` of their targets, from `first` on.
class TargetRangeSource final : public DerivedSource {
 public:
  TargetRangeSource(const Source& base, std::size_t first, std::size_t count);

  std::size_t fetch_bytes(std::size_t rows) const override { return base_.fetch_bytes(rows); }
  kernels::Rows fetch(const Engine& engine, const RowSet& rows, void* buffer) const override;

 private:
  std::size_t first_;
};

// Rows in memory, copied side by side as they are fetched, so that one thread can wait for the
// cache misses of a shuffle while another computes.
class CopiedSource final : public DerivedSource {
 public:
  explicit CopiedSource(const Source& base) : DerivedSource(base, base.shape(), base.is_float()) {}

  std::size_t fetch_bytes(std::size_t rows) const override { return rows * row_bytes(); }
  // The rows have an index.
  kernels::Rows fetch(const Engine& engine, const RowSet& rows, void* buffer) const override;
};

// How the kernels are told to make an expansion's terms from a source's features.
struct TermRecipe {
  // Without an expansion, the terms are the features.
  TermRecipe(const Shape& shape, std::size_t degree, const Expansion* expansion);

  kernels::Basis basis;
  Frame frame;
};

// In double, with each feature replaced by its terms. For `indicator_features`, every term but the
// first is 0. The expansion and the list must outlive it.
class TermSource final : public DerivedSource {
 public:
  TermSource(const Source& base, std::size_t degree, const Expansion* expansion,
             std::span<const std::size_t> indicator_features = {});

  std::size_t fetch_bytes(std::size_t rows) const override;
  kernels::Rows fetch(const Engine& engine, const RowSet& rows, void* buffer) const override;
  std::size_t fetch_leaves() const override;

 private:
  TermRecipe recipe_;
  std::span<const std::size_t> indicator_features_;
};

// One side of a validation split. The rows form `held_out` equal strata and each gives up one row
// at random, so both sides cover sorted data evenly and are read in the stored order.
class SplitSource final : public DerivedSource {
 public:
  enum class Side { training, validation };

  // Splits the rows of `base` that `eligible_rows` lists, or all of them if it is empty. The list
  // must outlive this source. `held_out` is from 1 to half the rows that are split.
  SplitSource(const Source& base, std::size_t held_out, std::uint64_t seed, Side side,
              std::span<const std::uint64_t> eligible_rows = {});

  std::size_t fetch_bytes(std::size_t rows) const override;
  kernels::Rows fetch(const Engine& engine, const RowSet& rows, void* buffer) const override;
  std::size_t original_row(std::size_t row) const override;

 private:
  std::size_t compute_eligible_index(std::size_t row) const;
  std::size_t base_row(std::size_t row) const;

  std::span<const std::uint64_t> eligible_rows_;
  std::size_t held_out_;
  std::uint64_t key_;
  Side side_;
};

}  // namespace isograd::data
