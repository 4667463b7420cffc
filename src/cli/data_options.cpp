#include "cli/data_options.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include <isograd/error.hpp>

#include "io/file/unpack.hpp"

namespace isograd::cli {
namespace {

Reader<std::vector<std::string>> columns() {
  return list_of(text("COLUMN"));
}

Reader<std::vector<std::string>> missing_value_markers() {
  const Reader<std::vector<std::string>> markers = list_of(text("MARKER"));
  return {markers.label, [markers](std::string_view list) {
            return trim(list).empty() ? std::vector<std::string>{} : markers.read(list);
          }};
}

Reader<char> delimiter() {
  return {
      "CHARACTER", [](std::string_view word) {
        const std::string name = lower_case(word);
        if (name == "tab" || name == "\\t") {
          return '\t';
        }
        if (name == "space") {
          return ' ';
        }
        if (word.size() != 1) {
          throw ArgumentError(fmt::format("expected one character, tab or space, not '{}'", word));
        }
        return word.front();
      }};
}

// The first of the options in use that only a file can take, or null.
const char* file_option(const io::ReadOptions& reading) {
  for (const auto& [given, name] :
       {std::pair{!reading.targets.empty(), "--target"},
        {reading.targets_file.has_value(), "--targets"},
        {reading.weights.has_value(), "--weights"},
        {!reading.features.empty(), "--features"},
        {!reading.ignore.empty(), "--ignore"},
        {!reading.categorical.empty(), "--categorical"},
        {reading.header.has_value(), "--header"},
        {reading.delimiter.has_value(), "--delimiter"},
        {reading.decimal.has_value(), "--decimal"},
        {reading.encoding.has_value(), "--encoding"},
        {reading.skip_lines > 0, "--skip-lines"},
        {reading.na_values.has_value(), "--na-values"},
        {reading.quotes.has_value(), "--quotes"},
        {reading.summary_rows != io::SummaryRows::automatic, "--summary-rows"},
        {reading.index_base.has_value(), "--index-base"}}) {
    if (given) {
      return name;
    }
  }
  return nullptr;
}

std::vector<std::string> unused_columns(const io::Reader& reader, const io::Schema& schema,
                                        const io::ReadOptions& reading) {
  std::unordered_set<std::string_view> used(schema.targets.begin(), schema.targets.end());
  for (const io::SourceColumn& feature : schema.features) {
    used.insert(feature.name);
  }
  if (const auto weights = reading.weights ? reader.find_column(*reading.weights) : std::nullopt) {
    used.insert(reader.column_names()[*weights]);
  }
  std::vector<std::string> unused;
  for (const std::string& name : reader.column_names()) {
    if (!used.contains(name)) {
      unused.push_back(name);
    }
  }
  return unused;
}

}  // namespace

void DataChoice::declare(Options& options) {
  declare_argument(options);
  declare_columns(options);
  declare_text(options);
  declare_dtype(options);
  declare_residence(options);
}

void DataChoice::declare_argument(Options& options) {
  options
      .add("DATA", argument, file_name(),
           "Delimited text, .npy, LIBSVM, - for standard input, or synthetic:rows=1e6,features=32")
      .required = argument.empty();
}

void DataChoice::declare_columns(Options& options) {
  options.group("Columns (by name, or by position from 1)");
  options.add("--target", reading.targets, columns(), "What to predict; by default, the last");
  declare_targets_file(options);
  options.add("--features", reading.features, columns(), "What to predict from; by default, all");
  options.add("--ignore", reading.ignore, columns(), "Columns to leave out");
  options.add("--categorical", reading.categorical, columns(),
              "Columns to turn into indicators even if they hold numbers");
  options.add("--weights", reading.weights, text("COLUMN"), "The weight of each row");
  options.add("--missing", reading.missing,
              choice<io::Missing>({{"drop", io::Missing::drop}, {"error", io::Missing::error}}),
              "By default, rows with a missing cell are dropped unless over half would go");
}

void DataChoice::declare_targets_file(Options& options) {
  options.add("--targets", reading.targets_file, file_name(), "A file that holds the targets");
}

void DataChoice::declare_text(Options& options) {
  options.group("Reading (worked out from the file by default)");
  options.add("--header", reading.header, choice<bool>({{"yes", true}, {"no", false}}),
              "Whether the first row holds names");
  options.add("--delimiter", reading.delimiter, delimiter(),
              "What parts the cells: a character, tab or space");
  options.add("--decimal", reading.decimal, choice<char>({{".", '.'}, {",", ','}}),
              "The decimal mark");
  options.add("--encoding", reading.encoding, text("NAME"),
              "If not UTF-8: such as windows-1252 or utf-16");
  options.add("--skip-lines", reading.skip_lines, count(), "Lines to pass over at the top");
  options.add("--na-values", reading.na_values, missing_value_markers(),
              "The missing-value markers, in place of the default ones; '' for none");
  options.add("--quotes", reading.quotes, choice<bool>({{"yes", true}, {"no", false}}),
              "Whether quotation marks enclose cells");
  options.add(
      "--summary-rows", reading.summary_rows,
      choice<io::SummaryRows>({{"drop", io::SummaryRows::drop}, {"keep", io::SummaryRows::keep}}),
      "What to do with first or last rows that equal the other rows' sums or means");
  options.add("--index-base", reading.index_base, count(0, 1), "The first index of a LIBSVM file");
}

void DataChoice::declare_dtype(Options& options) {
  options.add("--dtype", reading.dtype, dtype_choice(),
              "The precision of the data; f64 unless a .npy file holds float32");
}

void DataChoice::declare_residence(Options& options) {
  options.add("--residence", reading.residence,
              choice<io::Residence>({{"auto", io::Residence::automatic},
                                     {"memory", io::Residence::memory},
                                     {"stream", io::Residence::stream}}),
              "Whether .npy and synthetic rows are held in memory; never changes a result");
}

std::optional<SyntheticRecipe> DataChoice::synthetic() const {
  std::optional<SyntheticRecipe> recipe = synthetic_recipe(argument);
  if (!recipe) {
    return recipe;
  }
  if (const char* option = file_option(reading)) {
    throw ArgumentError(fmt::format("{} is for files, not for synthetic data", option));
  }
  if (recipe->dtype && reading.dtype && recipe->dtype != reading.dtype) {
    throw ArgumentError("--dtype differs from the dtype of the synthetic data");
  }
  recipe->dtype = recipe->dtype.value_or(reading.dtype.value_or(io::Dtype::f64));
  return recipe;
}

std::vector<std::string> DataChoice::files() const {
  if (synthetic()) {
    return {};
  }
  std::vector<std::string> paths{io::split_member_path(argument).file};
  if (reading.targets_file) {
    paths.push_back(io::split_member_path(*reading.targets_file).file);
  }
  return paths;
}

std::string DataChoice::label() const {
  if (synthetic()) {
    return "synthetic data";
  }
  return argument == "-" ? "standard input" : std::filesystem::path(argument).filename().string();
}

LoadedData DataChoice::load(const Engine& engine) const {
  return load(engine, &io::Reader::read);
}

LoadedData DataChoice::load(const Engine& engine,
                            const std::function<io::Table(const io::Reader&)>& read) const {
  if (const std::optional<SyntheticRecipe> recipe = synthetic()) {
    return {engine, recipe->options, *recipe->dtype, reading.residence};
  }
  MappedFileWatch watch(files());
  const io::Reader reader(engine, argument, reading);
  io::Table table = read(reader);
  std::vector<std::string> left_out = unused_columns(reader, table.schema, reading);
  return LoadedData(std::move(table), std::move(left_out), std::move(watch));
}

}  // namespace isograd::cli
