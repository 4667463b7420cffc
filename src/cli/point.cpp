#include "cli/point.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <isograd/error.hpp>

#include "cli/text_table.hpp"

namespace isograd::cli {
namespace {

NamedPoint read_point(std::string_view list) {
  NamedPoint point;
  std::set<std::string_view> seen;
  for (const std::string_view item : split_list(list)) {
    const std::size_t equals = item.find('=');
    if (equals == 0 || equals == std::string_view::npos) {
      throw ArgumentError(fmt::format("expected NAME=VALUE, as in x=1, not '{}'", item));
    }
    const std::string_view name = trim(item.substr(0, equals));
    if (!seen.insert(name).second) {
      throw ArgumentError(fmt::format("'{}' is given twice", name));
    }
    point.names.emplace_back(name);
    point.values.push_back(number().read(item.substr(equals + 1)));
  }
  return point;
}

}  // namespace

std::vector<double> NamedPoint::ordered_as(const std::vector<std::string>& order) const {
  if (!std::ranges::is_permutation(names, order)) {
    throw ArgumentError(fmt::format("one point has the variables {}, but another has {}",
                                    fmt::join(order, ", "), fmt::join(names, ", ")));
  }
  std::vector<double> ordered;
  ordered.reserve(order.size());
  for (const std::string& name : order) {
    ordered.push_back(values[std::ranges::find(names, name) - names.begin()]);
  }
  return ordered;
}

std::string NamedPoint::text(int digits) const {
  std::string list;
  for (std::size_t index = 0; index < names.size(); ++index) {
    list += fmt::format("{}{} = {}", index == 0 ? "" : ", ", names[index],
                        rounded(values[index], digits));
  }
  return list;
}

Reader<NamedPoint> named_point() {
  return {"NAME=VALUE,...", read_point};
}

}  // namespace isograd::cli
