#pragma once

#include <optional>
#include <string>
#include <vector>

#include <isograd/io/writers.hpp>

#include "io/storage.hpp"
#include "io/text_format.hpp"

namespace isograd::io {

// Targets that come from a file of their own, as the features of a table.
struct OutsideTargets {
  Table table;
  std::string file;
  // In text, NaN is a missing cell; in a .npy file it is a fault.
  bool is_text = false;

  std::size_t count() const { return table.shape().features; }
  void require_rows(std::size_t rows, const std::string& data_file) const;
};

// What is done with parsed rows before they are stored or written.
struct RowRules {
  const Columns& columns;
  const Request& request;
  const OutsideTargets& outside;
  // If unset, incomplete rows stay.
  std::optional<Missing> missing;
};

// Adds the outside targets, drops incomplete rows and counts what is left.
template <Scalar T>
class CountingSink : public Sink<T> {
 public:
  explicit CountingSink(const RowRules& rules) : rules_(rules) {}

  void begin(const std::vector<SourceColumn>& features, const Shape& shape) override;
  void admit(Block<T>& block, double progress) override;
  void place(const Block<T>& /*block*/) override {}

  // Throws unless the rows make a usable table. `notices` say why columns were left out.
  void check(const std::vector<std::string>& notices) const;

  const std::vector<SourceColumn>& features() const { return features_; }
  std::size_t rows() const { return rows_; }
  std::size_t rows_dropped() const { return rows_read_ - rows_; }

 protected:
  const RowRules& rules_;
  std::vector<SourceColumn> features_;
  Shape shape_;

 private:
  void add_outside_targets(Block<T>& block) const;
  void drop_incomplete(Block<T>& block);
  std::string name_at(std::size_t place) const;

  std::size_t rows_read_ = 0;
  std::size_t rows_ = 0;
  std::vector<std::size_t> missing_counts_;
};

template <Scalar T>
class MemorySink final : public CountingSink<T> {
 public:
  using CountingSink<T>::CountingSink;

  void begin(const std::vector<SourceColumn>& features, const Shape& shape) override;
  void admit(Block<T>& block, double progress) override;
  void place(const Block<T>& block) override;

  // Checks the rows and hands them over, with their features and notices.
  Table finish(std::vector<std::string> notices);

 private:
  void grow(std::size_t needed, double expected, std::size_t kept);

  Storage<T> storage_;
  std::optional<std::uint64_t> budget_;
};

template <Scalar T>
class NpySink final : public CountingSink<T> {
 public:
  NpySink(const RowRules& rules, OutputFile& file, std::optional<std::size_t> rows)
      : CountingSink<T>(rules), file_(file), promised_rows_(rows) {}

  void begin(const std::vector<SourceColumn>& features, const Shape& shape) override;
  void admit(Block<T>& block, double progress) override;
  void finish();

 private:
  OutputFile& file_;
  std::optional<std::size_t> promised_rows_;
  std::optional<NpyWriter<T>> writer_;
};

// Throws the DataError for a table with no features.
[[noreturn]] void refuse_featureless(const std::string& file,
                                     const std::vector<std::string>& notices);

}  // namespace isograd::io
