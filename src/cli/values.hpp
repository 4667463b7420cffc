#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/cell.hpp"

namespace isograd::cli {

// Turns the text of an option into a value, or throws an ArgumentError that says what was expected.
template <class T>
struct Reader {
  // What --help calls the value.
  std::string label;
  std::function<T(std::string_view)> read;
};

// Numbers are finite.
Reader<double> number();
Reader<double> positive_number();
Reader<double> non_negative_number();

// A whole number, also when written as 1e8 or 2.5e3.
Reader<std::uint64_t> count(std::uint64_t least = 0,
                            std::uint64_t most = std::numeric_limits<std::uint64_t>::max());

Reader<std::string> text(std::string label = "TEXT");

// Text that is not empty.
Reader<std::string> file_name();

// The position of one of the names, in any letter case.
Reader<std::size_t> name_among(std::vector<std::string> names);

template <class T>
Reader<T> choice(std::vector<std::pair<std::string, T>> choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& entry : choices) {
    names.push_back(entry.first);
  }
  const Reader<std::size_t> position = name_among(std::move(names));
  return {position.label, [position, choices = std::move(choices)](std::string_view word) {
            return choices[position.read(word)].second;
          }};
}

// Enumerators, spelt as name() spells them.
template <class Enum>
Reader<Enum> named(std::initializer_list<Enum> values) {
  std::vector<std::pair<std::string, Enum>> choices;
  for (const Enum value : values) {
    choices.emplace_back(name(value), value);
  }
  return choice(std::move(choices));
}

using io::lower_case;
using io::trim;

// The pieces between commas, without the blanks around them. An empty one is an error.
std::vector<std::string_view> split_list(std::string_view list);

template <class T>
Reader<std::vector<T>> list_of(const Reader<T>& item) {
  return {item.label + ",...", [item](std::string_view list) {
            std::vector<T> values;
            for (const std::string_view piece : split_list(list)) {
              values.push_back(item.read(piece));
            }
            return values;
          }};
}

}  // namespace isograd::cli
