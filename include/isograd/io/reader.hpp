#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <isograd/engine.hpp>
#include <isograd/io/table.hpp>

namespace isograd::io {

/// The most columns in a file, and features made from them.
inline constexpr std::size_t max_columns = std::size_t{1} << 20;
/// The longest line of text, in bytes.
inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;
/// The most levels of a text column that becomes indicators unasked.
inline constexpr std::size_t few_levels = 64;
/// The most levels of a text column that is asked for by name.
inline constexpr std::size_t max_levels = 4096;

enum class Dtype { f64, f32 };

/// What to do with a row that lacks a value in a column in use.
enum class Missing {
  /// Drop it, but refuse the file if over half of its rows would go.
  automatic,
  drop,
  error
};

/// What to do with first or last rows of delimited text that hold the other rows' sums or means.
enum class SummaryRows {
  /// Leave them out, but refuse the file if the match may be chance.
  automatic,
  drop,
  keep
};

/// Where the rows of a .npy file are kept. Text is always read into memory.
enum class Residence {
  /// In memory, unless they would not fit.
  automatic,
  /// Always a DatasetView.
  memory,
  /// Always a RowSource.
  stream
};

/// A column is given by its name, in any case if that is unambiguous, or by its position from 1.
/// What is left unset is worked out from the file.
struct ReadOptions {
  /// By default, the last column; or every column of `targets_file`.
  std::vector<std::string> targets = {};
  /// A file that holds the targets, with a row for each row of the data.
  std::optional<std::filesystem::path> targets_file = {};
  /// The column of row weights.
  std::optional<std::string> weights = {};
  /// By default, every column that has no other use.
  std::vector<std::string> features = {};
  std::vector<std::string> ignore = {};
  /// Columns of a text file to turn into indicators even if they hold numbers.
  std::vector<std::string> categorical = {};
  /// Makes text in a feature an error, in place of indicators or a column left out.
  bool numbers_only = false;
  Missing missing = Missing::automatic;

  std::optional<bool> header = {};
  /// Whether a first row such as 0,1,2 may be names, so that `header` has to settle it.
  bool numbers_may_be_names = true;
  /// A space stands for runs of spaces and tabs.
  std::optional<char> delimiter = {};
  /// '.' or ','.
  std::optional<char> decimal = {};
  /// A name that iconv knows. By default, UTF-8.
  std::optional<std::string> encoding = {};
  /// Lines to pass over at the top of a delimited file.
  std::size_t skip_lines = 0;

  /// By default f64, but a float32 .npy file stays f32.
  std::optional<Dtype> dtype = {};
  Residence residence = Residence::automatic;

  /// The missing-value markers, in place of the default ones. An empty cell is always missing.
  std::optional<std::vector<std::string>> na_values = {};
  /// The first index of a LIBSVM file: 0 or 1.
  std::optional<std::size_t> index_base = {};
  /// Whether the model will have an intercept. Without one, the first text column has an indicator
  /// for every level.
  bool intercept = true;
  SummaryRows summary_rows = SummaryRows::automatic;
  /// Whether quotation marks enclose cells. By default they do, but a quoted cell that spans what
  /// look like complete rows is an error.
  std::optional<bool> quotes = {};
};

/// What convert() wrote.
struct Conversion {
  std::size_t rows = 0;
  std::size_t rows_dropped = 0;
  /// The names of the columns, which a .npy file cannot hold.
  std::vector<std::string> columns = {};
  std::vector<std::string> notices = {};
};

/// An open table: delimited text, .npy or LIBSVM, told apart by content. It may be read any number
/// of times, even from a pipe. Bad contents throw DataError, bad options ArgumentError, and a file
/// that cannot be read IoError. No result depends on the engine.
class Reader {
 public:
  /// "-" is standard input. Compressed files and archives are unpacked, and "data.npz:X" selects a
  /// member.
  Reader(const Engine& engine, const std::filesystem::path& path, ReadOptions options = {});

  /// From the header; or x1, x2, ... by position. LIBSVM has x<index>, and "label" last.
  const std::vector<std::string>& column_names() const;

  /// The position from 0 of the column that an option would mean by `name`, if there is one.
  std::optional<std::size_t> find_column(const std::string& name) const;

  /// Features, targets and weights, for a fit.
  Table read() const;

  /// As read(), but the features are exactly these columns, in this order, and must be numbers
  /// or ISO 8601 dates.
  Table read_numeric(const std::vector<std::string>& features) const;

  /// The features of `schema`, and its targets if the file (or `targets_file`) has them, for a
  /// prediction. Every row is kept, even one whose cells are all empty, and a missing cell is NaN.
  Table read_like(const Schema& schema) const;

  /// Every column as a feature, with no targets, in memory. Text and missing cells are errors.
  Table read_matrix() const;

  /// Writes a .npy file in bounded memory, with indicators made and incomplete rows dropped as by
  /// read(). Columns keep their order, but named targets come last and the weights before them, or
  /// first if no target is named.
  Conversion convert(const std::filesystem::path& output) const;

  /// For isograd's own use.
  struct State;

 private:
  std::filesystem::path path_;
  std::shared_ptr<const State> state_;
};

/// Reader(engine, path, options).read().
Table read_table(const Engine& engine, const std::filesystem::path& path,
                 const ReadOptions& options = {});

}  // namespace isograd::io
