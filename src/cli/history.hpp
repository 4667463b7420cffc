#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <isograd/descent.hpp>
#include <isograd/io/output_file.hpp>

namespace isograd::cli {

// The CSV file of --history. Make it before the run, so that a bad path fails at once.
class HistoryFile {
 public:
  // With no path, it writes nothing.
  explicit HistoryFile(const std::optional<std::string>& path);

  bool wanted() const { return file_.has_value(); }

  // The columns are step, epoch, rate, loss, gradient_norm and the parameters. With several runs,
  // a first column, run, counts them from 1.
  void write(std::span<const History* const> runs, const std::vector<std::string>& parameters);
  void write(const History& run, const std::vector<std::string>& parameters);

 private:
  std::optional<io::OutputFile> file_;
};

}  // namespace isograd::cli
