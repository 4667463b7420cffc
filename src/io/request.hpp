#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <isograd/io/reader.hpp>

namespace isograd::io {

// The columns of a file.
class Columns {
 public:
  Columns() = default;
  // An empty name becomes x<position>, and repeated names get ".1", ".2", ...
  Columns(std::string file, std::vector<std::string> names, bool named);

  const std::string& file() const { return file_; }
  const std::vector<std::string>& names() const { return names_; }
  std::size_t size() const { return names_.size(); }
  // Whether the file has a header.
  bool named() const { return named_; }
  bool has_name(std::size_t column) const { return has_name_[column]; }
  // Whether the first column is a data frame's row labels.
  bool indexed() const { return named_ && size() > 1 && !has_name_[0]; }

  // By exact name, or else whatever the case and spacing. Throws ArgumentError if that is
  // ambiguous.
  std::optional<std::size_t> find_name(const std::string& name) const;
  // By name, or else by position from 1.
  std::optional<std::size_t> find(const std::string& name) const;
  // Throws ArgumentError, naming `option`, if there is none.
  std::size_t require(const std::string& name, std::string_view option) const;

  // "column 3 ('price')".
  std::string describe(std::size_t column) const;

 private:
  std::string file_;
  std::vector<std::string> names_;
  std::unordered_multimap<std::string, std::size_t> by_key_;
  std::vector<bool> has_name_;
  bool named_ = false;
};

// The first few names, separated by commas.
std::string list_names(const std::vector<std::string>& names);

// How a feature's column may be read.
enum class Use {
  // As numbers or indicators, or not at all.
  automatic,
  // As numbers, dates or indicators.
  named,
  numbers,
  numbers_or_dates,
  dates,
  indicators,
  // As indicators of given levels.
  known_levels
};

struct FeatureRequest {
  std::size_t column = 0;
  Use use = Use::automatic;
  std::vector<std::string> levels = {};
};

// What to take from a file. Each row is laid out as features, targets, weight.
struct Request {
  std::vector<FeatureRequest> features;
  std::vector<std::size_t> targets;
  // Targets that come from another file, for which each row leaves a gap.
  std::size_t outside_targets = 0;
  std::optional<std::size_t> weights;
  bool missing_allowed = true;
  // Whether targets that hold text, such as "unknown", are left out and not refused.
  bool targets_optional = false;
  // Whether the sink may be begun only once.
  bool single_attempt = false;
  std::vector<std::string> notices;
  // If false, the first text column has an indicator for every level.
  bool intercept = true;
  SummaryRows summary_rows = SummaryRows::keep;
  // Whether output rows must line up with input rows, as for a prediction. An empty row is then a
  // row of missing values, and a row that may or may not be a summary is kept.
  bool preserves_rows = false;

  Shape shape(std::size_t feature_count) const {
    return {0, feature_count, targets.size() + outside_targets, weights.has_value()};
  }

  // For each column of a file that holds only numbers, its place in a row, or `unused`.
  std::vector<std::size_t> places(std::size_t columns) const;
  static constexpr std::size_t unused = ~std::size_t{0};
};

// The requested features of a file that holds only numbers. Throws if any should have levels.
std::vector<SourceColumn> numeric_features(const Columns& columns, const Request& request);

// The columns that the options choose. Without `default_target`, there may be no target.
Request choose_columns(const Columns& columns, const ReadOptions& options, bool default_target);

// The columns that stand for those of `schema`.
Request match_columns(const Columns& columns, const Schema& schema);

}  // namespace isograd::io
