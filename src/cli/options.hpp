#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/values.hpp"

namespace isograd::cli {

struct Option {
  // "--seed" or "-o,--output"; a name without a dash, such as "DATA", is a positional argument.
  std::string names;
  std::string help;
  // What --help calls the value. Empty for a flag.
  std::string label;
  std::string group;
  std::function<void(std::string_view)> store;
  bool required = false;
  bool repeats = false;
  // A positional argument that may begin with a minus sign, as an expression may.
  bool may_be_negative = false;
  bool given = false;

  bool positional() const { return !names.starts_with('-'); }
  bool has_name(std::string_view name) const;
  std::string_view long_name() const;
};

// What a command accepts, as plain data. Targets are written during parsing and must outlive it.
//
//   options.add("DATA", path_, file_name(), "The table").required = true;
//   options.group("Descent");
//   options.add("--rows", rows_, list_of(count(1)), "Row counts to try");
class Options {
 public:
  // The heading in --help for the options that follow.
  void group(std::string heading) { group_ = std::move(heading); }

  // A command line for the end of --help, without the program's name.
  void example(std::string arguments) { examples_.push_back(std::move(arguments)); }

  Option& flag(std::string names, bool& target, std::string help);

  // The target is anything that a T can be assigned to, such as std::optional<T>.
  template <class Target, class T>
  Option& add(const std::string& names, Target& target, const Reader<T>& reader,
              const std::string& help) {
    return append(names, help, reader.label,
                  [&target, read = reader.read](std::string_view word) { target = read(word); });
  }

  // An option that may be given many times.
  template <class T>
  Option& repeated(const std::string& names, std::vector<T>& target, const Reader<T>& reader,
                   const std::string& help) {
    Option& option = append(
        names, help, reader.label,
        [&target, read = reader.read](std::string_view word) { target.push_back(read(word)); });
    option.repeats = true;
    return option;
  }

  // Whether the user gave a declared option, by any of its names.
  bool given(std::string_view name) const;

  std::deque<Option>& all() { return options_; }
  const std::vector<std::string>& examples() const { return examples_; }

 private:
  Option& append(std::string names, std::string help, std::string label,
                 std::function<void(std::string_view)> store);

  std::string group_ = "Options";
  std::deque<Option> options_;
  std::vector<std::string> examples_;
};

}  // namespace isograd::cli
