#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <isograd/fit.hpp>
#include <isograd/io/output_file.hpp>
#include <isograd/io/table.hpp>
#include <isograd/model.hpp>

// Models and checkpoints as JSON files whose numbers read back to the same bits. Reading throws
// DataError, naming the file, if it is damaged, of another kind or of a newer version, and IoError
// if it cannot be read.
namespace isograd::io {

/// The format versions that are written. Every version up to these can be read.
inline constexpr int model_file_version = 1;
inline constexpr int checkpoint_file_version = 1;

/// A formula of the schema's features, as the program's `--model` takes it, with its parameters.
struct SavedFormula {
  std::string text = {};
  std::vector<std::string> parameters = {};
  std::vector<double> values = {};
};

/// All that a prediction needs: how to read new data, and a model for each target of the schema or,
/// in their place, a formula for its one target.
struct SavedModel {
  Schema schema = {};
  std::vector<Model> models = {};
  std::optional<SavedFormula> formula = {};
};

/// Writes and commits the file. Throws ArgumentError if the models do not agree with the schema or
/// hold a number that is not finite.
void write_model(OutputFile& file, const SavedModel& saved);
void write_model(const std::filesystem::path& path, const SavedModel& saved);

SavedModel read_model(const std::filesystem::path& path);

/// Replaces the file atomically. It keeps infinities and NaNs exactly, and carries a checksum.
void write_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

Checkpoint read_checkpoint(const std::filesystem::path& path);

}  // namespace isograd::io
