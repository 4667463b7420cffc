#include "cli/scale/datasets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <isograd/error.hpp>

#include "cli/timed_data.hpp"

namespace isograd::cli::scale {
namespace {

template <Scalar T>
io::Table::Rows corner(const Data& data, const Shape& shape) {
  DatasetView<T> view = std::get<DatasetView<T>>(data.rows()).row_range(0, shape.rows);
  view.x = view.x.column_range(0, shape.features);
  return view;
}

}  // namespace

Datasets::Datasets(const DataChoice& choice, const std::vector<io::Dtype>& dtypes,
                   const Console& console)
    : residence_(choice.reading.residence) {
  if (const std::optional<SyntheticRecipe> recipe = choice.synthetic()) {
    recipe_ = recipe->options;
    shape_ = {recipe->options.rows, recipe->options.features};
    dtype_ = recipe->dtype.value_or(dtype_);
    return;
  }
  if (dtypes.size() > 1 && (choice.argument == "-" || std::filesystem::is_other(choice.argument))) {
    throw ArgumentError("--dtype takes one value here, since a pipe can be read only once");
  }
  DataChoice typed = choice;
  for (std::size_t place = 0; place < std::max<std::size_t>(dtypes.size(), 1); ++place) {
    typed.reading.dtype = dtypes.empty() ? std::nullopt : std::optional(dtypes[place]);
    files_.push_back(load_for_timing(Engine(), typed, console));
  }
  shape_ = files_.front().shape();
  dtype_ = files_.front().dtype();
}

bool Datasets::can_cut() const {
  return std::ranges::all_of(files_, &LoadedData::in_memory);
}

void Datasets::require(const Shape& shape) const {
  if (const std::optional<SyntheticOptions> options = recipe(shape)) {
    const Synthetic<double> checked(*options);
    return;
  }
  if (shape.rows > shape_.rows || shape.features > shape_.features) {
    throw ArgumentError(fmt::format("a run needs {} rows of {} features, and the data has {} of {}",
                                    shape.rows, shape.features, shape_.rows, shape_.features));
  }
  const bool part = shape.rows < shape_.rows || shape.features < shape_.features;
  if (part && !can_cut()) {
    throw ArgumentError("a file that is not held in memory can only be timed whole");
  }
}

std::optional<SyntheticOptions> Datasets::recipe(const Shape& shape) const {
  std::optional<SyntheticOptions> options = recipe_;
  if (options) {
    options->rows = shape.rows;
    options->features = shape.features;
  }
  return options;
}

LoadedData Datasets::make(const Engine& engine, const Shape& shape, io::Dtype dtype,
                          double bytes) const {
  if (const std::optional<SyntheticOptions> options = recipe(shape)) {
    return {engine, *options, dtype, residence_for_timing(residence_, bytes)};
  }
  const LoadedData& file = *std::ranges::find(files_, dtype, &LoadedData::dtype);
  if (!file.in_memory()) {
    return file;
  }
  return LoadedData(io::Table{.rows = dtype == io::Dtype::f32 ? corner<float>(file.data(), shape)
                                                              : corner<double>(file.data(), shape),
                              .storage = {std::make_shared<LoadedData>(file)}});
}

void Datasets::require_whole() const {
  for (const LoadedData& file : files_) {
    file.require_whole();
  }
}

}  // namespace isograd::cli::scale
