// Any bytes must give an isograd::Error, or a model that predicts and survives a round trip.

#include <vector>

#include <isograd/error.hpp>
#include <isograd/io/model_file.hpp>

#include "support.hpp"

namespace isograd::fuzz {
namespace {

// The values of the formula's parameters, or each model's prediction for one row.
std::vector<double> compute_fingerprint(const io::SavedModel& saved) {
  if (saved.formula) {
    return saved.formula->values;
  }
  const std::vector<double> row(saved.schema.feature_names().size(), 0.75);
  const DatasetView<double> data{.x = MatrixView<double>::row_major(row.data(), 1, row.size())};
  std::vector<double> predictions(saved.models.size());
  for (std::size_t target = 0; target < predictions.size(); ++target) {
    predict(get_engine(), data, saved.models[target], {&predictions[target], 1});
  }
  return predictions;
}

void check_model_file(std::string_view input) {
  const TemporaryFile file(input);
  io::SavedModel saved;
  std::vector<double> fingerprint;
  try {
    saved = io::read_model(file.get_path());
    fingerprint = compute_fingerprint(saved);
  } catch (const Error&) {
    return;
  }
  io::write_model(file.get_path(), saved);
  const io::SavedModel copy = io::read_model(file.get_path());
  require(copy.schema == saved.schema, "a round trip keeps the schema");
  require(have_same_bits(compute_fingerprint(copy), fingerprint), "a round trip keeps the model");
}

}  // namespace
}  // namespace isograd::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  isograd::fuzz::check_model_file(isograd::fuzz::view_as_text(data, size));
  return 0;
}
