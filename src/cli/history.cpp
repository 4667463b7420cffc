#include "cli/history.hpp"

#include <array>

#include <isograd/io/writers.hpp>

namespace isograd::cli {

HistoryFile::HistoryFile(const std::optional<std::string>& path) {
  if (path) {
    file_.emplace(*path);
  }
}

void HistoryFile::write(std::span<const History* const> runs,
                        const std::vector<std::string>& parameters) {
  if (!file_) {
    return;
  }
  const std::size_t skipped = runs.size() > 1 ? 0 : 1;
  std::vector<std::string> names{"run", "step", "epoch", "rate", "loss", "gradient_norm"};
  names.insert(names.end(), parameters.begin(), parameters.end());
  io::CsvWriter writer(*file_, {names.begin() + static_cast<int>(skipped), names.end()});
  std::vector<double> cells;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const HistoryRow& row : *runs[run]) {
      cells = {static_cast<double>(run + 1),
               static_cast<double>(row.step),
               static_cast<double>(row.epoch),
               row.rate,
               row.value,
               row.gradient_norm};
      cells.insert(cells.end(), row.parameters.begin(), row.parameters.end());
      writer.write_row(std::span<const double>(cells).subspan(skipped));
    }
  }
  file_->commit();
}

void HistoryFile::write(const History& run, const std::vector<std::string>& parameters) {
  write(std::array{&run}, parameters);
}

}  // namespace isograd::cli
