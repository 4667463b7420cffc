#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

// Which spellings in a text column are one level. Blanks of any kind and number, a final full stop
// and what normalize_text() removes never tell levels apart. Letter case does not in words ("Yes",
// "yes"), but may in codes ("Aa", "AA").
namespace isograd::io {

// How often each occurs.
using Spellings = std::map<std::string, std::size_t, std::less<>>;

struct Levels {
  using Pair = std::optional<std::pair<std::string, std::string>>;

  // The commonest spelling of each, in NFC and in byte order.
  std::vector<std::string> names;
  // Two spellings that were taken for one level.
  Pair merged = {};
  // Two codes that differ only in case, and may or may not be one level.
  Pair doubtful = {};
};

Levels find_levels(const Spellings& raw_spellings, bool case_matters);

// Finds the level that a cell spells. It refers to `levels`. No cell spells the level "".
class LevelIndex {
 public:
  LevelIndex(const std::vector<std::string>& levels, bool case_matters);

  LevelIndex(const LevelIndex&) = delete;
  LevelIndex& operator=(const LevelIndex&) = delete;

  bool contains_exactly(std::string_view text) const { return exact_.contains(text); }

  std::optional<std::size_t> find(std::string_view text) const {
    const auto found = exact_.find(text);
    return found != exact_.end() ? found->second : find_respelt(text);
  }

 private:
  std::optional<std::size_t> find_respelt(std::string_view text) const;

  const std::vector<std::string>& levels_;
  bool case_matters_;
  // The levels in NFD, which `exact_` also has, so that such a file takes the fast path.
  std::vector<std::string> decomposed_levels_;
  std::unordered_map<std::string_view, std::size_t> exact_;
  std::unordered_multimap<std::string, std::size_t> by_folded_case_;
};

}  // namespace isograd::io
