#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <isograd/dataset.hpp>
#include <isograd/engine.hpp>
#include <isograd/fit.hpp>

#include "measure/loops.hpp"

namespace isograd::measure {

// The scalar loop that anyone would write first: one thread, left to right, in the data's own
// precision, built at -O3 for an instruction set. Speed-ups are measured against it. Parameters and
// gradients are the weights, then the intercept.
template <Scalar T>
class Textbook {
 public:
  // Takes the first target, and no row weights.
  Textbook(const Engine& engine, const DatasetView<T>& data);

  // Returns the MSE.
  T gradient(const T* parameters, T* gradient) const {
    return loops_.gradient(rows_, parameters, gradient);
  }

  // Plain descent from zero, through the batches that fit() takes with the same options. They must
  // give a driver, a learning rate and epochs and, unless full-batch, a batch size and a shuffle.
  std::vector<T> descend(const FitOptions& options) const;

 private:
  Engine engine_;
  DatasetView<T> data_;
  LoopRows<T> rows_;
  const TypedLoops<T>& loops_;
};

// Options for exactly so many epochs of the textbook update, reading the rows on every step and
// doing nothing else. A batch size of 0 means full-batch.
FitOptions plain_descent(std::size_t batch_size, double rate, std::uint64_t epochs,
                         Shuffle shuffle = Shuffle::rows);

// The weights, then the intercept.
std::vector<double> flattened(const Model& model);

}  // namespace isograd::measure
