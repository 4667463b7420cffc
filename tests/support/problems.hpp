#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <isograd/dataset.hpp>
#include <isograd/engine.hpp>
#include <isograd/gradient.hpp>

// Seeded data in every layout, and ways to compare bits.
namespace isograd::test {

// Only the engine of <random> is fixed by the standard, so the conversion is our own.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  // From −1 to 1.
  double next() { return static_cast<double>(engine_() >> 11) * 0x1p-52 - 1; }
  std::size_t below(std::size_t limit) { return engine_() % limit; }

  std::vector<double> values(std::size_t count) {
    std::vector<double> result(count);
    for (double& value : result) {
      value = next();
    }
    return result;
  }

  Parameters parameters(std::size_t features) {
    std::vector<double> weights = values(features);
    return {weights, next()};
  }

 private:
  std::mt19937_64 engine_;
};

enum class Storage { row_major, column_major, one_table, padded_rows, scattered, backwards };

inline constexpr Storage storages[] = {Storage::row_major, Storage::column_major,
                                       Storage::one_table, Storage::padded_rows,
                                       Storage::scattered, Storage::backwards};

// Rows of features, targets and weight, which can be laid out in any way.
template <class T>
class Problem {
 public:
  // The target is a noisy linear function of the features.
  Problem(const Shape& size, std::uint64_t seed) : shape(size) {
    Random random(seed);
    const std::vector<double> truth = random.values(shape.features);
    for (std::size_t row = 0; row < shape.rows; ++row) {
      double sum = 0.5;
      for (const double weight : truth) {
        values.push_back(static_cast<T>(random.next()));
        sum += weight * values.back();
      }
      for (std::size_t target = 0; target < shape.targets; ++target) {
        values.push_back(static_cast<T>(sum * static_cast<double>(target + 1) + random.next() / 4));
      }
      if (shape.weighted) {
        values.push_back(static_cast<T>(row % 7 == 3 ? 0 : 1.5 + random.next()));
      }
    }
  }

  Problem(const Shape& size, std::vector<T> table) : shape(size), values(std::move(table)) {}

  T& at(std::size_t row, std::size_t column) { return values[row * shape.columns() + column]; }

  // Unaligned, with NaN in every gap and the last value at the end of its allocation.
  DatasetView<T> view(Storage storage = Storage::row_major) {
    if (storage == Storage::one_table) {
      const auto table = MatrixView<T>::row_major(values.data(), shape.rows, shape.columns());
      return {table.column_range(0, shape.features),
              table.column_range(shape.features, shape.targets),
              table.column_range(shape.features + shape.targets, shape.weighted ? 1 : 0)};
    }
    return {lay_out(storage, 0, shape.features), lay_out(storage, shape.features, shape.targets),
            lay_out(storage, shape.features + shape.targets, shape.weighted ? 1 : 0)};
  }

  Shape shape;
  std::vector<T> values;

 private:
  MatrixView<T> lay_out(Storage storage, std::size_t first, std::size_t columns) {
    if (columns == 0) {
      return {nullptr, shape.rows};
    }
    const std::size_t rows = shape.rows;
    std::size_t row_stride = storage == Storage::padded_rows ? columns + 3 : columns;
    std::size_t column_stride = 1;
    if (storage == Storage::column_major) {
      row_stride = 1;
      column_stride = rows + 1;
    } else if (storage == Storage::scattered) {
      row_stride = 2 * columns + 1;
      column_stride = 2;
    }
    std::vector<T>& memory =
        copies_.emplace_back(2 + (rows - 1) * row_stride + (columns - 1) * column_stride, NAN);
    const bool backwards = storage == Storage::backwards;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column) {
        memory[1 + (backwards ? rows - 1 - row : row) * row_stride + column * column_stride] =
            at(row, first + column);
      }
    }
    const auto stride = static_cast<std::ptrdiff_t>(row_stride);
    return {&memory[1 + (backwards ? (rows - 1) * row_stride : 0)], rows, columns,
            backwards ? -stride : stride, static_cast<std::ptrdiff_t>(column_stride)};
  }

  std::vector<std::vector<T>> copies_;
};

// A caller's own source, over a problem's rows.
template <class T>
class ProblemSource : public RowSource<T> {
 public:
  explicit ProblemSource(const Problem<T>& problem) : problem_(problem) {}

  Shape shape() const override { return problem_.shape; }

  void read(std::size_t first, std::size_t count, T* table) const override {
    const std::size_t columns = problem_.shape.columns();
    std::copy_n(&problem_.values[first * columns], count * columns, table);
  }

 private:
  const Problem<T>& problem_;
};

inline Engine reference_engine() {
  return Engine({.threads = 1, .isa = Isa::reference});
}

inline std::vector<Engine> engines(std::initializer_list<std::size_t> thread_counts = {1, 2, 3,
                                                                                       8}) {
  std::vector<Engine> result;
  for (const Isa isa : available_isas()) {
    for (const std::size_t threads : thread_counts) {
      result.emplace_back(EngineOptions{.threads = threads, .isa = isa});
    }
  }
  return result;
}

inline std::string describe(const Engine& engine, const Shape& shape, Storage storage) {
  return std::string(name(engine.isa())) + " on " + std::to_string(engine.threads()) +
         " threads, " + std::to_string(shape.rows) + " x " + std::to_string(shape.features) +
         (shape.weighted ? " weighted" : "") + ", storage " +
         std::to_string(static_cast<int>(storage));
}

using Bits = std::vector<std::uint64_t>;

inline Bits bits(std::span<const double> values) {
  Bits result;
  for (const double value : values) {
    result.push_back(std::bit_cast<std::uint64_t>(value));
  }
  return result;
}

inline Bits bits(double loss, const Parameters& parameters) {
  std::vector<double> values = parameters.weights;
  values.push_back(parameters.intercept.value_or(0));
  values.push_back(loss);
  return bits(values);
}

// One word that changes with any bit (FNV-1a over words, with a fold so that high bits count).
inline std::uint64_t digest(const Bits& words) {
  std::uint64_t result = 0xCBF29CE484222325;
  for (const std::uint64_t word : words) {
    result = (result ^ word) * 0x100000001B3;
    result ^= result >> 32;
  }
  return result;
}

}  // namespace isograd::test
