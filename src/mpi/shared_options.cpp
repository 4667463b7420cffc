#include "mpi/shared_options.hpp"

#include <string>

#include <isograd/error.hpp>

#include "kernels/contract.hpp"
#include "mpi/group.hpp"
#include "regression/settings.hpp"

namespace isograd::mpi {

void require_whole_leaves(const FitOptions& options, std::size_t rows) {
  // Nothing else decides the batches, for a linear model or a curve.
  const FitSettings settings = regression::resolve(
      {.driver = options.driver, .batch_size = options.batch_size, .shuffle = options.shuffle},
      {rows, 1});
  if (!regression::is_stochastic(settings)) {
    return;
  }
  if (settings.batch_size == 1) {
    throw ArgumentError(
        "SGD takes one row after another, which ranks cannot share; use --driver mini-batch with "
        "--shuffle blocks");
  }
  if (settings.shuffle != Shuffle::blocks && settings.shuffle != Shuffle::none) {
    throw ArgumentError("ranks cannot share batches of single rows (--shuffle " +
                        std::string(name(settings.shuffle)) +
                        "); use --shuffle blocks or --shuffle none");
  }
  constexpr std::size_t leaf = contract::leaf_rows;
  if (settings.batch_size % leaf != 0 && settings.batch_size < rows) {
    throw ArgumentError("across ranks the batch size must be a multiple of 256; use --batch-size " +
                        std::to_string((settings.batch_size / leaf + 1) * leaf));
  }
}

FitOptions shared_options(const DistributedData& data, const FitOptions& own) {
  require_whole_leaves(own, data.shape().rows);
  Group& group = data.ranks().group();
  FitOptions shared = own;
  if (group.any(static_cast<bool>(own.callback))) {
    shared.callback = [&group, &own](const Progress& progress) {
      return !group.any(own.callback && !own.callback(progress), progress.step);
    };
  }
  // Checkpoints choose the driver and cost a pass, so all ranks take them if one does.
  if (group.any(static_cast<bool>(own.on_checkpoint)) && !own.on_checkpoint) {
    shared.on_checkpoint = [](const Checkpoint&) {};
  }
  return shared;
}

}  // namespace isograd::mpi
