#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include <isograd/gradient.hpp>
#include <isograd/io/reader.hpp>
#include <isograd/synthetic.hpp>

#include "cli/mapped_file_watch.hpp"

namespace isograd::cli {

inline std::size_t value_bytes(io::Dtype dtype) {
  return dtype == io::Dtype::f32 ? sizeof(float) : sizeof(double);
}

// Rows in double precision, one after another: each is its features, its targets and its weight.
struct RowBlock {
  Shape shape;
  std::vector<double> values;

  DatasetView<double> view() const;
};

// The rows that a DATA argument stands for, wherever they are kept. Copies share them.
class LoadedData {
 public:
  // Half of what a run on streamed rows may take, so that no size of synthetic data takes more.
  static constexpr double most_stored_bytes = 128 << 20;

  explicit LoadedData(io::Table table, std::vector<std::string> left_out = {},
                      MappedFileWatch watch = {});

  // Stored if it is small or `residence` says so, and otherwise made block by block as it is read.
  LoadedData(const Engine& engine, const SyntheticOptions& options, io::Dtype dtype,
             io::Residence residence);

  // Valid as long as any copy of this lives.
  Data data() const;
  Shape shape() const { return data().shape(); }
  io::Dtype dtype() const;
  double bytes() const;

  // Whether the rows are in memory, or read from a file on every pass. If neither, they are made.
  bool in_memory() const { return !unstored_ && !table_.streamed(); }
  bool on_disk() const { return table_.streamed(); }

  const io::Schema& schema() const { return table_.schema; }
  std::size_t rows_dropped() const { return table_.rows_dropped; }
  const std::vector<std::string>& notices() const { return table_.notices; }
  // The columns of the file that have no use.
  const std::vector<std::string>& left_out() const { return left_out_; }

  // The weights that synthetic data was made with.
  const std::optional<Parameters>& truth() const { return truth_; }

  // Puts `count` rows from `first` on at the end of `block`.
  void append_rows(const Engine& engine, std::size_t first, std::size_t count,
                   RowBlock& block) const;

  // All the rows or, of large data, `max_row_count` from all through it. None has a weight of 0.
  RowBlock sample(const Engine& engine, std::size_t max_row_count = 3000) const;

  // Calls `use` with each block of rows in turn, and the index of its first row.
  void for_each_block(
      const Engine& engine,
      const std::function<void(const DatasetView<double>&, std::size_t)>& use) const;

  // Throws DataError, naming the place, if this block of the rows holds a NaN or an infinity.
  void require_finite(const DatasetView<double>& block, std::size_t first,
                      const std::string& label) const;

  // Call it after the work and before reporting: throws IoError if the file was cut short.
  void require_whole() const { watch_.require_whole(); }

 private:
  template <Scalar T>
  void synthesise(const Engine& engine, const SyntheticOptions& options, io::Residence residence);

  io::Table table_;
  std::vector<std::string> left_out_;
  std::optional<std::variant<Synthetic<double>, Synthetic<float>>> unstored_;
  std::optional<Parameters> truth_;
  MappedFileWatch watch_;
};

}  // namespace isograd::cli
