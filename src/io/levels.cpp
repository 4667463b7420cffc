#include "io/levels.hpp"

#include <algorithm>

#include "io/cell.hpp"
#include "io/csv/unicode.hpp"

namespace isograd::io {
namespace {

std::string tidy(std::string_view text) {
  std::string plain = single_spaced(normalize_text(text));
  plain.resize(plain.size() - plain.ends_with('.'));
  return plain;
}

// As in "m" and "M", which nothing shows to be words.
bool are_short(const std::vector<std::string>& levels) {
  return std::ranges::all_of(
      levels, [](const std::string& level) { return count_code_points(level) <= 2; });
}

// For two spellings that are equal after case folding. A typing error gives no inner capital.
bool are_alike(std::string_view one, std::string_view other, bool case_matters) {
  return tidy(one) == tidy(other) ||
         !(case_matters || has_inner_capital(one) || has_inner_capital(other));
}

}  // namespace

Levels find_levels(const Spellings& raw_spellings, bool case_matters) {
  Spellings spellings;
  for (const auto& [spelling, count] : raw_spellings) {
    spellings[to_nfc(spelling)] += count;
  }
  std::vector<std::string> commonest_first;
  for (const auto& [spelling, count] : spellings) {
    commonest_first.push_back(spelling);
  }
  std::ranges::stable_sort(commonest_first, std::greater(),
                           [&](const std::string& spelling) { return spellings.at(spelling); });
  const bool codes = are_short(commonest_first);
  Levels levels;
  std::unordered_map<std::string, std::string_view> first_spelling;
  for (const std::string& spelling : commonest_first) {
    const auto [first, fresh] =
        first_spelling.emplace(case_matters ? tidy(spelling) : fold_case(tidy(spelling)), spelling);
    if (fresh) {
      levels.names.push_back(spelling);
    } else {
      (are_alike(first->second, spelling, codes) ? levels.merged : levels.doubtful)
          .emplace(first->second, spelling);
    }
  }
  std::ranges::sort(levels.names);
  return levels;
}

LevelIndex::LevelIndex(const std::vector<std::string>& levels, bool case_matters)
    : levels_(levels) {
  decomposed_levels_.reserve(levels.size());
  for (std::size_t level = 0; level < levels.size(); ++level) {
    if (levels[level].empty()) {
      continue;
    }
    const std::string key = fold_case(tidy(levels[level]));
    case_matters |= by_folded_case_.contains(key);
    by_folded_case_.emplace(key, level);
    // A stored model may have both forms as separate levels, and each then stands for itself.
    exact_.insert_or_assign(levels[level], level);
    exact_.emplace(decomposed_levels_.emplace_back(to_nfd(levels[level])), level);
  }
  case_matters_ = case_matters || are_short(levels);
}

std::optional<std::size_t> LevelIndex::find_respelt(std::string_view text) const {
  for (auto [next, end] = by_folded_case_.equal_range(fold_case(tidy(text))); next != end; ++next) {
    if (are_alike(levels_[next->second], text, case_matters_)) {
      return next->second;
    }
  }
  return std::nullopt;
}

}  // namespace isograd::io
