#pragma once

#include <cstddef>

#include <isograd/fit.hpp>

namespace isograd::regression {

// Checks the options against each other and the data, and settles every choice that depends on
// nothing but the two. Throws ArgumentError.
FitSettings resolve(const FitOptions& options, const Shape& shape);

inline bool is_stochastic(const FitSettings& settings) {
  return settings.driver == Driver::mini_batch || settings.driver == Driver::sgd;
}

// The loss as a multiple of the MSE.
inline double loss_scale(Loss loss) {
  return loss == Loss::mse ? 1 : 0.5;
}

// Whether a batch is a run of consecutive rows, which sorted data makes unlike a random one.
inline bool batches_neighbours(const FitSettings& settings) {
  return is_stochastic(settings) && settings.batch_size > 1 &&
         (settings.shuffle == Shuffle::blocks || settings.shuffle == Shuffle::none);
}

// The factor on each epoch's last step. A derived rate is shrunk for a short batch.
double last_batch_share(const FitSettings& settings, std::size_t rows);

// The targets that an exact fit solves for at once.
std::size_t targets_together(const Shape& shape, std::size_t degree);
bool moments_can_take(const Shape& shape, std::size_t degree);

// The rows that a validation split holds out.
std::size_t held_out_rows(const FitOptions& options, std::size_t rows);

}  // namespace isograd::regression
