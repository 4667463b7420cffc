#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <isograd/dataset.hpp>

namespace isograd::io {

/// A column of a file that gives features.
struct SourceColumn {
  std::string name = {};
  /// Empty for numbers. For text, its values in byte order: the first is the baseline, and each
  /// other has an indicator feature, named "column=level". A baseline of "" matches no cell, so
  /// every value then has an indicator.
  std::vector<std::string> levels = {};
  /// Whether the cells are ISO 8601 dates, which are read as days since 1970-01-01.
  bool date = false;

  bool operator==(const SourceColumn&) const = default;
};

/// How a file's columns became features. Store it with a model, to read new data in the same way.
struct Schema {
  /// Every column of the file, used or not, so that a file without names can match by position.
  std::vector<std::string> columns = {};
  /// Whether those names came from a header.
  bool named = true;
  std::vector<SourceColumn> features = {};
  /// The names of the targets.
  std::vector<std::string> targets = {};

  /// A name for each feature, indicators included.
  std::vector<std::string> feature_names() const;

  bool operator==(const Schema&) const = default;
};

/// The numbers of a file. Copies share them, and views and sources live as long as any copy.
struct Table {
  using Rows = std::variant<DatasetView<double>, DatasetView<float>, const RowSource<double>*,
                            const RowSource<float>*>;

  /// A view of memory, or a source that reads the file on demand.
  Rows rows = {};
  Schema schema = {};
  /// Rows left out for their missing cells.
  std::size_t rows_dropped = 0;
  /// Sentences for the user, such as which columns were left out and why.
  std::vector<std::string> notices = {};
  /// What `rows` refers to.
  std::vector<std::shared_ptr<const void>> storage = {};

  Shape shape() const;

  bool streamed() const { return rows.index() >= 2; }

  /// Calls `function` with a `const DatasetView<T>&` or a `const RowSource<T>&`.
  template <class Function>
  decltype(auto) visit(Function&& function) const {
    return std::visit(
        [&](const auto& held) -> decltype(auto) {
          if constexpr (requires { *held; }) {
            return function(*held);
          } else {
            return function(held);
          }
        },
        rows);
  }
};

}  // namespace isograd::io
