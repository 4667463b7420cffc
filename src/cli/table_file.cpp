#include "cli/table_file.hpp"

#include "cli/values.hpp"

namespace isograd::cli {

bool has_npy_name(const std::string& path) {
  return lower_case(path).ends_with(".npy");
}

void TableFile::start(const std::vector<std::string>& columns, std::size_t rows) {
  if (binary_) {
    npy_.emplace(file_, rows, columns.size());
  } else {
    csv_.emplace(file_, columns);
  }
}

void TableFile::write(const Engine& engine, const MatrixView<double>& block) {
  if (npy_) {
    npy_->write(block);
  } else {
    csv_->write(engine, block);
  }
}

void TableFile::commit() {
  if (npy_) {
    npy_->finish();
  }
  file_.commit();
}

}  // namespace isograd::cli
