#include "cli/options.hpp"

#include <algorithm>
#include <stdexcept>

namespace isograd::cli {

bool Option::has_name(std::string_view name) const {
  const std::vector<std::string_view> spellings = split_list(names);
  return std::ranges::find(spellings, name) != spellings.end();
}

std::string_view Option::long_name() const {
  return split_list(names).back();
}

Option& Options::flag(std::string names, bool& target, std::string help) {
  return append(std::move(names), std::move(help), "",
                [&target](std::string_view) { target = true; });
}

bool Options::given(std::string_view name) const {
  for (const Option& option : options_) {
    if (option.has_name(name)) {
      return option.given;
    }
  }
  throw std::logic_error("the option " + std::string(name) + " is not declared");
}

Option& Options::append(std::string names, std::string help, std::string label,
                        std::function<void(std::string_view)> store) {
  options_.push_back(
      {std::move(names), std::move(help), std::move(label), group_, std::move(store)});
  return options_.back();
}

}  // namespace isograd::cli
