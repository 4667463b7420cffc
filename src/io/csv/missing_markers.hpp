#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/cell.hpp"

namespace isograd::io {

// The cells that stand for a missing value: an empty one, and ReadOptions::na_values or else the
// default markers. A marker that is a number matches by value, so "-999" matches "-999.0".
class MissingMarkers {
 public:
  MissingMarkers() = default;
  explicit MissingMarkers(const std::optional<std::vector<std::string>>& na_values);

  bool is_default() const { return !spellings_; }
  bool has_numbers() const { return !numbers_.empty(); }

  bool contains(std::string_view text, NumberStyle style) const {
    return spellings_ ? contains_custom(text, style) : is_missing(text);
  }

  // As io::classify(), with these markers in place of the default ones.
  Kind classify(std::string_view text) const;

 private:
  bool contains_custom(std::string_view text, NumberStyle style) const;

  std::optional<std::vector<std::string>> spellings_;
  std::vector<double> numbers_;
};

}  // namespace isograd::io
