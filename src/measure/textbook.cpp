#include "measure/textbook.hpp"

#include <isograd/buffer.hpp>

#include "data/batches.hpp"
#include "measure/loops_of.hpp"

namespace isograd::measure {
namespace {

template <Scalar T>
const TypedLoops<T>& typed_loops(Isa isa) {
  if constexpr (std::same_as<T, float>) {
    return loops_of(isa).f32;
  } else {
    return loops_of(isa).f64;
  }
}

// Writes out the rows of an epoch, from batches of one row.
void fill_order(data::Batches& batches, std::uint64_t epoch, std::uint64_t* order) {
  const std::size_t rows = batches.steps_per_epoch();
  for (std::size_t position = 0; position < rows;) {
    const data::RowSet next = batches.at(epoch * rows + position, rows - position).selection.rows;
    for (std::size_t row = 0; row < next.count; ++row) {
      order[position++] = next.index != nullptr ? next.index[row] : next.first + row;
    }
  }
}

}  // namespace

template <Scalar T>
Textbook<T>::Textbook(const Engine& engine, const DatasetView<T>& data)
    : engine_(engine),
      data_(data),
      rows_{data.x.data,       data.y.data,          data.rows(),      data.features(),
            data.x.row_stride, data.x.column_stride, data.y.row_stride},
      loops_(typed_loops<T>(engine.isa())) {}

template <Scalar T>
std::vector<T> Textbook<T>::descend(const FitOptions& options) const {
  const auto rate = static_cast<T>(options.learning_rate.value_or(0));
  const std::uint64_t epochs = options.epochs.value_or(0);
  std::vector<T> parameters(rows_.features + 1);
  std::vector<T> slopes(parameters.size());
  if (options.driver == Driver::full_batch) {
    for (std::uint64_t epoch = 0; epoch < epochs; ++epoch) {
      gradient(parameters.data(), slopes.data());
      for (std::size_t j = 0; j < parameters.size(); ++j) {
        parameters[j] -= rate * slopes[j];
      }
    }
    return parameters;
  }
  const Buffer order(rows_.count * sizeof(std::uint64_t));
  data::with_source(data_, [&](const data::Source& source) {
    data::Batches batches(engine_, source, 1, options.shuffle.value_or(Shuffle::rows),
                          options.seed);
    for (std::uint64_t epoch = 0; epoch < epochs; ++epoch) {
      fill_order(batches, epoch, order.as<std::uint64_t>());
      loops_.epoch(rows_, order.as<std::uint64_t>(), options.batch_size.value_or(1), rate,
                   parameters.data(), slopes.data());
    }
  });
  return parameters;
}

template class Textbook<double>;
template class Textbook<float>;

FitOptions plain_descent(std::size_t batch_size, double rate, std::uint64_t epochs,
                         Shuffle shuffle) {
  FitOptions options{.driver = Driver::full_batch,
                     .learning_rate = rate,
                     .epochs = epochs,
                     .gradient = GradientMethod::stream,
                     .score = false};
  if (batch_size != 0) {
    options.driver = batch_size == 1 ? Driver::sgd : Driver::mini_batch;
    options.batch_size = batch_size;
    options.shuffle = shuffle;
  }
  return options;
}

std::vector<double> flattened(const Model& model) {
  std::vector<double> parameters = model.coefficients;
  parameters.push_back(model.intercept.value_or(0));
  return parameters;
}

}  // namespace isograd::measure
