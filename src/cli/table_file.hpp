#pragma once

#include <optional>
#include <string>
#include <vector>

#include <isograd/io/writers.hpp>

namespace isograd::cli {

bool has_npy_name(const std::string& path);

// A table of results: .npy if the name ends so, and otherwise CSV. Make it before the work, so that
// a bad path fails at once.
class TableFile {
 public:
  explicit TableFile(const std::string& path) : file_(path), binary_(has_npy_name(path)) {}

  void start(const std::vector<std::string>& columns, std::size_t rows);
  void write(const Engine& engine, const MatrixView<double>& block);
  void commit();

 private:
  io::OutputFile file_;
  bool binary_;
  std::optional<io::NpyWriter<double>> npy_;
  std::optional<io::CsvWriter> csv_;
};

}  // namespace isograd::cli
