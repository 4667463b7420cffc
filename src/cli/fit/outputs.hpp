#pragma once

#include <optional>

#include "cli/console.hpp"
#include "cli/fit/checkpoints.hpp"
#include "cli/fit/choice.hpp"
#include "cli/fit/report.hpp"
#include "cli/history.hpp"
#include "cli/plot_file.hpp"

namespace isograd::cli {

// All that a fit prints and writes. Make it before the work: it fails at once if a file cannot be
// written, or would overwrite an input or another output.
class FitOutputs {
 public:
  FitOutputs(const FitChoice& choice, const Console& console);

  // Only with --checkpoint.
  void offer(const Checkpoint& state) { checkpoint_->offer(state); }

  // Saves the model if there is one, the last checkpoint and the history, and prints the result.
  void deliver(const FitReport& report);

  PlotFile& plot() { return plot_; }

 private:
  void save(const FitReport& report);
  void print(const FitReport& report) const;

  const FitChoice& choice_;
  const Console& console_;
  std::optional<io::OutputFile> model_;
  std::optional<CheckpointFile> checkpoint_;
  HistoryFile history_;
  PlotFile plot_;
};

}  // namespace isograd::cli
