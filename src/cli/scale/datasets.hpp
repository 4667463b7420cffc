#pragma once

#include <optional>
#include <vector>

#include "cli/console.hpp"
#include "cli/data_options.hpp"

namespace isograd::cli::scale {

// Cuts data of any size from the DATA argument.
class Datasets {
 public:
  // Reads a file at once, in each of the dtypes.
  Datasets(const DataChoice& choice, const std::vector<io::Dtype>& dtypes, const Console& console);

  const Shape& shape() const { return shape_; }
  io::Dtype dtype() const { return dtype_; }

  // Whether fewer rows or features than all can be had.
  bool can_cut() const;

  // Throws ArgumentError if the data cannot have this shape.
  void require(const Shape& shape) const;

  // For synthetic data alone.
  std::optional<SyntheticOptions> recipe(const Shape& shape) const;

  // Synthetic rows, or the first rows and features of the file. `bytes` counts all that is held at
  // the same time.
  LoadedData make(const Engine& engine, const Shape& shape, io::Dtype dtype, double bytes) const;

  void require_whole() const;

 private:
  std::optional<SyntheticOptions> recipe_;
  io::Residence residence_;
  std::vector<LoadedData> files_;
  Shape shape_;
  io::Dtype dtype_ = io::Dtype::f64;
};

}  // namespace isograd::cli::scale
