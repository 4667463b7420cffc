#include <algorithm>
#include <cmath>
#include <new>
#include <type_traits>
#include <vector>

#include <isograd/error.hpp>
#include <isograd/synthetic.hpp>

#include "data/pass.hpp"
#include "kernels/lookahead.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/parallel.hpp"
#include "runtime/scratch.hpp"

namespace isograd {
namespace {

using contract::leaf_rows;

const SyntheticOptions& checked(const SyntheticOptions& options) {
  constexpr std::size_t max_features = 10'000'000;
  if (options.rows == 0 || options.features == 0 || options.features > max_features) {
    throw ArgumentError("synthetic data needs at least one row, and from 1 to 10,000,000 features");
  }
  if (!(options.noise >= 0 && options.noise <= 1e30)) {
    throw ArgumentError("the noise must be from 0 to 1e30");
  }
  if (!(options.condition >= 1 && options.condition <= 1e16)) {
    throw ArgumentError("the condition must be from 1 to 1e16");
  }
  if (!(std::abs(options.offset) <= 1e30)) {
    throw ArgumentError("the offset must be from -1e30 to 1e30");
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is the constructor's argument.
  return options;
}

// From ±0.5 to ±2, in thousandths so that they are easy to recognise in a fit.
double true_parameter(std::uint64_t seed, std::uint64_t number) {
  const std::uint64_t word = data::hash(data::hash(seed, 0), number);
  const double size = static_cast<double>(500 + (word >> 1) % 1501) / 1000;
  return word % 2 == 0 ? size : -size;
}

}  // namespace

template <Scalar T>
class Synthetic<T>::Rows final : public data::Source {
 public:
  explicit Rows(const SyntheticOptions& options)
      : Source({options.rows, options.features}, std::is_same_v<T, float>),
        weights(options.features) {
    for (std::size_t feature = 0; feature < weights.size(); ++feature) {
      weights[feature] = true_parameter(options.seed, feature + 1);
    }
    // The covariance has eigenvalues own² and own² + features·shared², and own² + shared² = 1.
    const double ratio =
        (options.condition * options.condition - 1) / static_cast<double>(options.features);
    const double own = 1 / std::sqrt(1 + ratio);
    recipe = {.seed = options.seed,
              .features = options.features,
              .weights = weights.data(),
              .intercept = true_parameter(options.seed, 0),
              .noise = options.noise,
              .offset = options.offset,
              .own = own,
              .shared = own * std::sqrt(ratio)};
  }

  std::size_t fetch_bytes(std::size_t rows) const override {
    return kernels::tile_stride<T>(rows) * row_bytes();
  }

  kernels::Rows fetch(const Engine& engine, const data::RowSet& rows, void* buffer) const override {
    const std::size_t stride = kernels::tile_stride<T>(rows.count);
    kernels::Rows wanted{};
    wanted.index = rows.index;
    wanted.first = rows.first;
    wanted.count = rows.count;
    for (std::size_t first = 0; first < rows.count; first += leaf_rows) {
      kernels(engine).synthesize(
          recipe, kernels::row_range(wanted, first, std::min(leaf_rows, rows.count - first)),
          static_cast<T*>(buffer) + first, stride);
    }
    return table_rows(buffer, rows.count, 1, stride);
  }

  // Where rows go: features with these strides, and a target every y_stride.
  struct Destination {
    T* x;
    std::size_t row_stride;
    std::size_t column_stride;
    T* y;
    std::size_t y_stride;
  };

  void write(const Engine& engine, std::size_t first, std::size_t count, Destination to) const {
    // Fewer rows at a time when they are long, to keep the tile in the cache.
    const std::size_t block =
        std::clamp<std::size_t>((std::size_t{1} << 18) / row_bytes() / 32 * 32, 32, leaf_rows);
    const std::size_t task_rows = block * 64;
    runtime::parallel_for(engine, (count + task_rows - 1) / task_rows, [&](std::size_t task) {
      const runtime::Scratch tile(fetch_bytes(std::min(block, count)));
      const std::size_t end = std::min(count, (task + 1) * task_rows);
      for (std::size_t row = task * task_rows; row < end; row += block) {
        place(engine, fetch(engine, {first + row, std::min(block, end - row)}, tile.as<void>()),
              row, to);
      }
    });
  }

  std::vector<double> weights;
  kernels::Recipe recipe{};

 private:
  void place(const Engine& engine, const kernels::Rows& made, std::size_t row,
             const Destination& to) const {
    T* x = to.x + row * to.row_stride;
    if (to.row_stride == 1) {
      kernels(engine).copy(made.x, made, x, to.column_stride);
    } else {
      // Rows are the columns of the transpose.
      kernels::Rows features{};
      features.count = made.x.columns;
      kernels(engine).copy({made.x.data, made.x.column_stride, 1, made.count}, features, x,
                           to.row_stride);
    }
    for (std::size_t index = 0; index < made.count; ++index) {
      to.y[(row + index) * to.y_stride] = static_cast<const T*>(made.y.data)[index];
    }
  }
};

template <Scalar T>
Synthetic<T>::Synthetic(const SyntheticOptions& options) {
  const runtime::FloatMode mode;
  rows_ = std::make_shared<Rows>(checked(options));
}

template <Scalar T>
std::span<const double> Synthetic<T>::weights() const {
  return rows_->weights;
}

template <Scalar T>
double Synthetic<T>::intercept() const {
  return rows_->recipe.intercept;
}

template <Scalar T>
Dataset<T> Synthetic<T>::store(const Engine& engine, Layout layout) const {
  const std::size_t rows = rows_->shape().rows;
  const std::size_t features = rows_->shape().features;
  if (rows > (std::size_t{1} << 56) / features) {
    throw std::bad_alloc();
  }
  Buffer x(rows * features * sizeof(T));
  Buffer y(rows * sizeof(T));
  const std::span<const T> x_values(x.as<T>(), rows * features);
  const std::span<const T> y_values(y.as<T>(), rows);
  const auto view = layout == Layout::row_major
                        ? DatasetView<T>::row_major(x_values, y_values, features)
                        : DatasetView<T>::column_major(x_values, y_values, features);
  rows_->write(engine, 0, rows,
               {x.as<T>(), static_cast<std::size_t>(view.x.row_stride),
                static_cast<std::size_t>(view.x.column_stride), y.as<T>(), 1});
  return {std::move(x), std::move(y), view};
}

template <Scalar T>
void Synthetic<T>::fill(const Engine& engine, std::size_t first, std::size_t count,
                        T* table) const {
  const Shape& shape = rows_->shape();
  if (first > shape.rows || count > shape.rows - first) {
    throw ArgumentError("the rows asked for run past the end of the synthetic data");
  }
  rows_->write(engine, first, count,
               {table, shape.columns(), 1, table + shape.features, shape.columns()});
}

template <Scalar T>
Synthetic<T>::operator Data() const {
  return Data(*rows_);
}

template class Synthetic<float>;
template class Synthetic<double>;

}  // namespace isograd
