#include "cli/name_match.hpp"

#include <unordered_map>
#include <unordered_set>

#include "io/csv/unicode.hpp"

namespace isograd::cli {

std::vector<std::optional<std::size_t>> match_names(const std::vector<std::string>& wanted,
                                                    const std::vector<std::string>& offered) {
  const std::unordered_set<std::string_view> claimed(wanted.begin(), wanted.end());
  std::unordered_map<std::string_view, std::size_t> exact;
  std::unordered_multimap<std::string, std::size_t> loose;
  for (std::size_t place = 0; place < offered.size(); ++place) {
    if (claimed.contains(offered[place])) {
      exact.emplace(offered[place], place);
    } else {
      loose.emplace(io::fold_case(offered[place]), place);
    }
  }
  std::vector<std::optional<std::size_t>> places;
  for (const std::string& name : wanted) {
    std::optional<std::size_t>& place = places.emplace_back();
    if (exact.contains(name)) {
      place = exact[name];
    } else if (loose.count(io::fold_case(name)) == 1) {
      place = loose.extract(io::fold_case(name)).mapped();
    }
  }
  return places;
}

}  // namespace isograd::cli
