#include "cli/point_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include <isograd/error.hpp>

#include "cli/name_match.hpp"
#include "cli/values.hpp"
#include "io/file/unpack.hpp"
#include "io/request.hpp"

namespace isograd::cli {
namespace {

bool is_literal_point(const std::string& argument) {
  return argument.find_first_not_of("0123456789+-.,eE ") == std::string::npos && argument != "-" &&
         !std::filesystem::exists(argument);
}

io::Table read_point_file(const Engine& engine, const std::string& path,
                          const io::ReadOptions& data_options) {
  io::ReadOptions options{.numbers_may_be_names = false, .dtype = io::Dtype::f64};
  try {
    return io::Reader(engine, path, options).read_matrix();
  } catch (const DataError&) {
    if (!std::filesystem::is_regular_file(io::split_member_path(path).file) ||
        !(data_options.decimal || data_options.encoding)) {
      throw;
    }
  }
  // The points may be saved in another way than the data, so these only settle what is left open.
  options.decimal = data_options.decimal;
  options.encoding = data_options.encoding;
  return io::Reader(engine, path, options).read_matrix();
}

// Where the intercept is among `names`, which match no feature. A conventional synonym counts only
// if there is no other candidate, and the data has no column of that name.
std::optional<std::size_t> find_intercept_name(const std::vector<std::string>& names,
                                               const io::Schema& schema) {
  constexpr std::array synonyms{"(intercept)", "bias", "const", "constant", "offset",
                                "b",           "b0",   "w0",    "beta0",    "theta0"};
  if (names.size() == 1 && std::ranges::contains(synonyms, lower_case(names[0])) &&
      !match_names(names, schema.columns)[0]) {
    return 0;
  }
  return match_names({"intercept"}, names)[0];
}

}  // namespace

PointTable::PointTable(const Engine& engine, std::string argument,
                       const io::ReadOptions& data_options, bool by_position)
    : argument_(std::move(argument)) {
  if (is_literal_point(argument_)) {
    rows_.values = list_of(number()).read(argument_);
    rows_.shape = {1, rows_.values.size(), 0};
    return;
  }
  const LoadedData file(read_point_file(engine, argument_, data_options));
  file.append_rows(engine, 0, file.shape().rows, rows_);
  if (file.schema().named && !by_position) {
    header_ = file.schema().feature_names();
  }
  for (const std::string& notice : file.notices()) {
    notices_.push_back("--at: " + notice);
  }
}

std::vector<Parameters> PointTable::match_parameters(const io::Schema& schema, bool has_intercept) {
  const std::vector<std::size_t> columns =
      header_.empty() ? match_by_position(schema.feature_names().size(), has_intercept)
                      : match_by_name(schema, has_intercept);
  const MatrixView<double> values = rows_.view().x;
  std::vector<Parameters> points(values.rows);
  for (std::size_t row = 0; row < values.rows; ++row) {
    for (const std::size_t column : columns) {
      points[row].weights.push_back(values(row, column));
    }
    if (has_intercept) {
      points[row].intercept = points[row].weights.back();
      points[row].weights.pop_back();
    }
  }
  return points;
}

std::vector<std::size_t> PointTable::match_by_position(std::size_t feature_count,
                                                       bool has_intercept) const {
  std::vector<std::size_t> columns(feature_count + (has_intercept ? 1 : 0));
  if (rows_.shape.features != columns.size()) {
    throw DataError(
        fmt::format("--at: a point of {} has {} numbers, but needs {}: a weight for each feature{}",
                    argument_, rows_.shape.features, columns.size(),
                    has_intercept ? ", then the intercept (or --no-intercept)" : ""));
  }
  std::iota(columns.begin(), columns.end(), std::size_t{0});
  return columns;
}

std::vector<std::size_t> PointTable::match_by_name(const io::Schema& schema, bool has_intercept) {
  std::vector<std::string> expected = schema.feature_names();
  const auto matches = match_names(expected, header_);
  if (has_intercept) {
    expected.emplace_back("intercept");
  }
  const auto missing_column_error = [&](std::size_t parameter) {
    return DataError(fmt::format(
        "--at: {} has no column {}; its header is {}, and the parameters are {}; rename the "
        "columns, or give --by-position if they are in that order",
        argument_, io::list_names({expected[parameter]}), io::list_names(header_),
        io::list_names(expected)));
  };

  std::vector<std::size_t> columns;
  std::vector<bool> is_matched(header_.size());
  for (const std::optional<std::size_t>& match : matches) {
    if (!match) {
      throw missing_column_error(columns.size());
    }
    columns.push_back(*match);
    is_matched[*match] = true;
  }
  std::vector<std::size_t> unused_columns;
  std::vector<std::string> unused_names;
  for (std::size_t column = 0; column < header_.size(); ++column) {
    if (!is_matched[column]) {
      unused_columns.push_back(column);
      unused_names.push_back(header_[column]);
    }
  }

  if (const std::optional<std::size_t> intercept = find_intercept_name(unused_names, schema)) {
    if (!has_intercept) {
      throw DataError(
          fmt::format("--at: {} has the intercept column {}; remove it, or drop --no-intercept",
                      argument_, io::list_names({unused_names[*intercept]})));
    }
    columns.push_back(unused_columns[*intercept]);
    unused_names.erase(unused_names.begin() + static_cast<std::ptrdiff_t>(*intercept));
  } else if (has_intercept) {
    throw missing_column_error(columns.size());
  }
  if (!unused_names.empty()) {
    notices_.push_back("--at: these columns name no parameter and are left out: " +
                       io::list_names(unused_names));
  }
  return columns;
}

}  // namespace isograd::cli
