#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <isograd/io/output_file.hpp>

#include "cli/console.hpp"
#include "cli/plot_file.hpp"
#include "cli/scale/runs.hpp"

namespace isograd::cli::scale {

// A table for each sweep, and notes on what its columns and marks mean.
std::string tables(std::span<const Run> runs);

// The -o and --plot options, and everything that is printed or written at the end.
class Report {
 public:
  void declare(Options& options);

  // Before the work, so that a bad path fails at once.
  void open(const std::vector<std::string>& data_files);

  // Returns the exit code, which is 1 if runs of one problem differ in their bits.
  int publish(const Console& console, const std::string& data_label, std::span<const Run> runs,
              std::size_t cores);

 private:
  std::optional<std::string> output_path_;
  std::optional<std::string> plot_path_;
  std::optional<io::OutputFile> output_;
  std::optional<PlotFile> plot_;
};

}  // namespace isograd::cli::scale
