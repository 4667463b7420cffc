#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <isograd/io/reader.hpp>

#include "cli/loaded_data.hpp"
#include "cli/options.hpp"
#include "cli/synthetic_data.hpp"

namespace isograd::cli {

// The DATA argument, and the options that say how to read it.
struct DataChoice {
  // A file, "-" for standard input, or "synthetic:…". Set it beforehand for a default.
  std::string argument;
  io::ReadOptions reading;

  // Adds DATA, which is required unless `argument` has a default, and all of its options.
  void declare(Options& options);
  // The parts of declare(), for a command that takes only some.
  void declare_argument(Options& options);
  void declare_columns(Options& options);
  void declare_targets_file(Options& options);
  void declare_text(Options& options);
  void declare_dtype(Options& options);
  void declare_residence(Options& options);

  // What DATA says if it is synthetic, with the dtype settled. Options for files are then errors.
  std::optional<SyntheticRecipe> synthetic() const;

  // The files that are read, which no output may overwrite.
  std::vector<std::string> files() const;

  // What a title calls the data.
  std::string label() const;

  LoadedData load(const Engine& engine) const;

  // For a command that reads a file in a way of its own.
  LoadedData load(const Engine& engine,
                  const std::function<io::Table(const io::Reader&)>& read) const;
};

}  // namespace isograd::cli
