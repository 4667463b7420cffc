#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <isograd/buffer.hpp>
#include <isograd/dataset.hpp>
#include <isograd/engine.hpp>

namespace isograd {

enum class Layout { row_major, column_major };

/// Features and targets in memory that it owns.
template <Scalar T>
struct Dataset {
  Buffer x;
  Buffer y;
  DatasetView<T> view;

  operator Data() const { return view; }
};

struct SyntheticOptions {
  std::size_t rows = 0;
  std::size_t features = 1;
  std::uint64_t seed = 0;
  /// The standard deviation of the normal noise on the target.
  double noise = 0.1;
  /// The ratio of the centred features' largest singular value to their smallest, 1 or more. The
  /// features are equally correlated, so standardising them does not undo it.
  double condition = 1;
  /// The mean of every feature. Each has a standard deviation of 1.
  double offset = 0;
};

/// Normal features and a linear target with known weights. Row i depends only on the options and
/// i, so any rows can be made at any time, with the same bits everywhere. Used as Data, it takes
/// no memory: rows are made as they are read.
template <Scalar T>
class Synthetic {
 public:
  /// Throws ArgumentError for options that make no sense.
  explicit Synthetic(const SyntheticOptions& options);

  /// The true weights and intercept, each of a size from 0.5 to 2.
  std::span<const double> weights() const;
  double intercept() const;

  /// All the rows, in memory. The threads that fill a part are those that will read it.
  Dataset<T> store(const Engine& engine, Layout layout = Layout::row_major) const;

  /// Fills `table` with `count` rows from `first` on: each row's features, then its target.
  void fill(const Engine& engine, std::size_t first, std::size_t count, T* table) const;

  operator Data() const;

 private:
  class Rows;
  std::shared_ptr<const Rows> rows_;
};

}  // namespace isograd
