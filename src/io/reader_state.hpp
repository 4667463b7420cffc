#pragma once

#include <memory>
#include <optional>

#include <isograd/io/reader.hpp>

#include "io/npy.hpp"
#include "io/sinks.hpp"
#include "io/text_format.hpp"

namespace isograd::io {

struct Reader::State {
  State(Engine threads, std::shared_ptr<const InputFile> file, ReadOptions settings,
        std::size_t least_chunk_bytes = TextRange().least_chunk_bytes);

  const Columns& columns() const { return text ? text->columns() : npy_columns; }
  Dtype dtype() const;

  // The table that `choice` asks for, for a fit.
  Table read(const ReadOptions& choice) const;
  Table read_like(const Schema& schema) const;
  Table read_matrix() const;
  Conversion convert(OutputFile& output) const;

  Engine engine;
  ReadOptions options;
  // Null for a .npy file.
  std::shared_ptr<const TextFormat> text;
  NpyFile npy;
  Columns npy_columns;
  // The targets file, if there is one.
  std::shared_ptr<const State> targets;
};

}  // namespace isograd::io
