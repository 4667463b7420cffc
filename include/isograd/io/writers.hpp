#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <isograd/dataset.hpp>
#include <isograd/engine.hpp>
#include <isograd/io/output_file.hpp>

namespace isograd::io {

/// Writes a row-major .npy table, a block of rows at a time. Call finish(), then commit the file.
template <Scalar T>
class NpyWriter {
 public:
  /// `rows` may be left open unless the file is a stream. If it is given, a table that the disk
  /// has no room for is refused at once.
  NpyWriter(OutputFile& file, std::optional<std::size_t> rows, std::size_t columns);

  void write(const MatrixView<T>& block);

  /// Throws ArgumentError if the rows written are not those promised.
  void finish();

 private:
  OutputFile& file_;
  std::optional<std::size_t> promised_rows_;
  std::size_t columns_;
  std::size_t rows_ = 0;
};

/// Writes comma-separated text. Numbers take the shortest form that reads back to the same bits.
/// Text is quoted where needed, and gets a leading apostrophe if a spreadsheet would run it as a
/// formula. Commit the file afterwards.
class CsvWriter {
 public:
  using Cell = std::variant<double, std::string>;

  /// Writes the header.
  CsvWriter(OutputFile& file, const std::vector<std::string>& names);

  /// Large blocks are formatted on the engine's threads.
  void write(const Engine& engine, const MatrixView<double>& block);
  void write(const Engine& engine, const MatrixView<float>& block);

  void write_row(std::span<const double> values);
  void write_row(std::span<const Cell> cells);

 private:
  OutputFile& file_;
  std::size_t columns_;
};

}  // namespace isograd::io
