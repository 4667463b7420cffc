#include "io/csv/missing_markers.hpp"

#include <algorithm>

namespace isograd::io {

MissingMarkers::MissingMarkers(const std::optional<std::vector<std::string>>& na_values) {
  if (!na_values) {
    return;
  }
  spellings_.emplace();
  for (const std::string& marker : *na_values) {
    const std::string& spelling = spellings_->emplace_back(trim(marker));
    if (const std::optional<double> number = parse_number<double>(spelling, {})) {
      numbers_.push_back(*number);
    }
  }
}

Kind MissingMarkers::classify(std::string_view text) const {
  const Kind kind = io::classify(text);
  if (is_default()) {
    return kind;
  }
  if (contains_custom(text, infer_style(kind))) {
    return Kind::missing;
  }
  return kind == Kind::missing ? Kind::word : kind;
}

bool MissingMarkers::contains_custom(std::string_view text, NumberStyle style) const {
  if (text.empty() || std::ranges::contains(*spellings_, text)) {
    return true;
  }
  const std::optional<double> number =
      has_numbers() ? parse_number<double>(text, style) : std::nullopt;
  return number && std::ranges::contains(numbers_, *number);
}

}  // namespace isograd::io
