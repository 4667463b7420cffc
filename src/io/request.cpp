#include "io/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include <isograd/error.hpp>

#include "io/cell.hpp"
#include "io/csv/unicode.hpp"

namespace isograd::io {
namespace {

using Positions = std::unordered_map<std::string_view, std::size_t>;

Positions positions_of(const std::vector<std::string>& names) {
  Positions positions;
  for (std::size_t position = 0; position < names.size(); ++position) {
    positions.emplace(names[position], position);
  }
  return positions;
}

void number_repeats(std::vector<std::string>& names) {
  struct Uses {
    std::size_t count = 0;
    std::size_t suffix = 0;
  };
  std::unordered_map<std::string, Uses> uses(names.size());
  for (const std::string& name : names) {
    ++uses[name].count;
  }
  for (std::string& name : names) {
    if (Uses& use = uses[name]; use.count > 1) {
      const std::string repeated = name;
      while (uses.contains(name)) {
        name = fmt::format("{}.{}", repeated, ++use.suffix);
      }
    }
  }
}

std::vector<std::string> feature_columns(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.features.size());
  for (const SourceColumn& column : schema.features) {
    names.push_back(column.name);
  }
  return names;
}

// The names that the columns of a file must have, going by their number alone; or none.
std::vector<std::string> names_by_position(std::size_t count, const Schema& schema) {
  std::vector<std::string> names = schema.columns;
  if (names.size() != count) {
    const Positions targets = positions_of(schema.targets);
    std::erase_if(names, [&](const std::string& name) { return targets.contains(name); });
  }
  if (names.size() != count) {
    names = feature_columns(schema);
  }
  return names.size() == count ? names : std::vector<std::string>();
}

// What a name is looked up by. A list on a command line loses the spaces after its commas.
std::string key_of(std::string_view name) {
  std::string key = single_spaced(fold_case(name));
  key.erase(std::unique(key.begin(), key.end(),
                        [](char one, char next) { return one == ',' && next == ' '; }),
            key.end());
  return key;
}

// A list is split at its commas, also those in a name such as "Price, USD". Joins such names again.
std::vector<std::string> rejoined(const Columns& columns, const std::vector<std::string>& pieces) {
  constexpr std::size_t most_pieces = 8;
  std::vector<std::string> names;
  for (std::size_t first = 0; first < pieces.size(); ++first) {
    std::string joined = names.emplace_back(pieces[first]);
    const std::size_t end = std::min(pieces.size(), first + most_pieces);
    for (std::size_t last = first + 1; last < end; ++last) {
      if (columns.find_name(joined.append(",").append(pieces[last]))) {
        names.back() = joined;
        first = last;
      }
    }
  }
  return names;
}

}  // namespace

Columns::Columns(std::string file, std::vector<std::string> names, bool named)
    : file_(std::move(file)), names_(std::move(names)), named_(named) {
  for (std::size_t column = 0; column < size(); ++column) {
    has_name_.push_back(!names_[column].empty());
    if (names_[column].empty()) {
      names_[column] = fmt::format("x{}", column + 1);
    }
  }
  if (named) {
    number_repeats(names_);
  }
  by_key_.reserve(size());
  for (std::size_t column = 0; column < size(); ++column) {
    by_key_.emplace(key_of(names_[column]), column);
  }
}

std::optional<std::size_t> Columns::find_name(const std::string& name) const {
  std::vector<std::size_t> found;
  for (auto [next, end] = by_key_.equal_range(key_of(name)); next != end; ++next) {
    if (names_[next->second] == trim(name)) {
      return next->second;
    }
    found.push_back(next->second);
  }
  if (found.size() > 1) {
    std::sort(found.begin(), found.end());
    throw ArgumentError(fmt::format("{}: {} could be {} or {}", file_, show(name),
                                    describe(found[0]), describe(found[1])));
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::optional<std::size_t> Columns::find(const std::string& name) const {
  if (const std::optional<std::size_t> column = find_name(name)) {
    return column;
  }
  const std::uint64_t position = parse_count(trim(name)).value_or(0);
  return position >= 1 && position <= size() ? std::optional(position - 1) : std::nullopt;
}

std::size_t Columns::require(const std::string& name, std::string_view option) const {
  if (const std::optional<std::size_t> column = find(name)) {
    return *column;
  }
  throw ArgumentError(fmt::format("{}: {} has no column {}; its columns are {}", option, file_,
                                  show(name), list_names(names_)));
}

std::string Columns::describe(std::size_t column) const {
  return has_name_[column] ? fmt::format("column {} ({})", column + 1, show(names_[column]))
                           : fmt::format("column {}", column + 1);
}

std::string list_names(const std::vector<std::string>& names) {
  constexpr std::size_t most = 24;
  std::string list;
  for (std::size_t index = 0; index < std::min(names.size(), most); ++index) {
    list += (index == 0 ? "" : ", ") + show(names[index]);
  }
  return names.size() > most ? fmt::format("{} and {} more", list, names.size() - most) : list;
}

std::vector<std::size_t> Request::places(std::size_t columns) const {
  std::vector<std::size_t> place(columns, unused);
  std::size_t next = 0;
  for (const FeatureRequest& feature : features) {
    place[feature.column] = next++;
  }
  for (const std::size_t target : targets) {
    place[target] = next++;
  }
  if (weights) {
    place[*weights] = next + outside_targets;
  }
  return place;
}

std::vector<SourceColumn> numeric_features(const Columns& columns, const Request& request) {
  std::vector<SourceColumn> features;
  for (const FeatureRequest& feature : request.features) {
    if (feature.use == Use::indicators || feature.use == Use::known_levels) {
      throw DataError(fmt::format("{}: {} cannot have levels; only delimited text can",
                                  columns.file(), columns.describe(feature.column)));
    }
    features.push_back({columns.names()[feature.column]});
  }
  return features;
}

Request choose_columns(const Columns& columns, const ReadOptions& options, bool default_target) {
  Request request;
  request.missing_allowed = options.missing != Missing::error;
  request.intercept = options.intercept;
  // A plain matrix, such as a list of points or of targets, keeps all of its rows.
  const bool is_matrix = options.numbers_only && !default_target;
  request.summary_rows = is_matrix ? SummaryRows::keep : options.summary_rows;
  std::vector<std::string_view> roles(columns.size());
  const auto claim = [&](const std::string& name, std::string_view option) {
    const std::size_t column = columns.require(name, option);
    if (!roles[column].empty()) {
      throw ArgumentError(fmt::format("{}: {} is given to {} and again to {}", columns.file(),
                                      columns.describe(column), roles[column], option));
    }
    roles[column] = option;
    return column;
  };
  if (!options.targets_file) {
    for (const std::string& name : rejoined(columns, options.targets)) {
      request.targets.push_back(claim(name, "--target"));
    }
  }
  if (options.weights) {
    request.weights = claim(*options.weights, "--weights");
  }
  for (const std::string& name : rejoined(columns, options.ignore)) {
    claim(name, "--ignore");
  }
  if (default_target && request.targets.empty() && !options.targets_file) {
    const auto last = std::find(roles.rbegin(), roles.rend(), "");
    if (last == roles.rend()) {
      throw ArgumentError(fmt::format("{}: no column is left to be the target", columns.file()));
    }
    *last = "--target (by default)";
    request.targets.push_back(roles.rend() - last - 1);
  }

  for (const std::string& name : rejoined(columns, options.features)) {
    request.features.push_back({claim(name, "--features"), Use::named});
  }
  for (std::size_t column = 0; column < columns.size() && options.features.empty(); ++column) {
    if (roles[column].empty() && column == 0 && columns.indexed()) {
      request.notices.emplace_back("column 1 is left out: it has no name, like a row index");
    } else if (roles[column].empty()) {
      request.features.push_back({column});
    }
  }
  std::vector<bool> categorical(columns.size());
  for (const std::string& name : rejoined(columns, options.categorical)) {
    categorical[columns.require(name, "--categorical")] = true;
  }
  for (FeatureRequest& feature : request.features) {
    if (options.numbers_only) {
      feature.use = feature.use == Use::named && !is_matrix ? Use::numbers_or_dates : Use::numbers;
    } else if (categorical[feature.column]) {
      feature.use = Use::indicators;
    }
  }
  return request;
}

Request match_columns(const Columns& columns, const Schema& schema) {
  std::vector<std::string> names = columns.names();
  const bool by_name =
      columns.named() &&
      (schema.named || (!schema.features.empty() && columns.find_name(schema.features[0].name)));
  if (!by_name) {
    names = names_by_position(columns.size() - columns.indexed(), schema);
    if (names.empty()) {
      throw DataError(fmt::format(
          "{} has {} columns, which cannot be matched by name; the model reads {} columns of {}",
          columns.file(), columns.size(), schema.features.size(), schema.columns.size()));
    }
    names.insert(names.begin(), columns.indexed(), "");
  }
  const Positions positions = positions_of(names);
  const Positions known = positions_of(schema.columns);
  std::vector<bool> taken(columns.size());
  const auto find = [&](const std::string& name) {
    const auto exact = positions.find(name);
    std::optional<std::size_t> column;
    if (exact != positions.end()) {
      column = exact->second;
    } else if (by_name) {
      // "X" does not stand for "x" when the model knows both.
      column = columns.find_name(name);
      column = column && known.contains(names[*column]) ? std::nullopt : column;
    }
    if (!column || taken[*column]) {
      return std::optional<std::size_t>();
    }
    taken[*column] = true;
    return column;
  };

  Request request;
  request.targets_optional = true;
  request.preserves_rows = true;
  if (!by_name && (columns.named() || schema.named)) {
    request.notices.push_back("the columns are taken by position, as " + list_names(names));
  }
  for (const SourceColumn& feature : schema.features) {
    const std::optional<std::size_t> column = find(feature.name);
    if (!column) {
      throw DataError(fmt::format("{} has no column {}, which the model needs; its columns are {}",
                                  columns.file(), show(feature.name), list_names(columns.names())));
    }
    const Use numeric_use = feature.date ? Use::dates : Use::numbers;
    request.features.push_back(
        {*column, feature.levels.empty() ? numeric_use : Use::known_levels, feature.levels});
  }
  for (const std::string& name : schema.targets) {
    const std::optional<std::size_t> column = find(name);
    if (!column) {
      request.targets.clear();
      break;
    }
    request.targets.push_back(*column);
  }
  return request;
}

}  // namespace isograd::io
