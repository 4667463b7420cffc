#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/survey.hpp"

namespace isograd::io {

// What becomes of the cells of one column.
struct Step {
  enum class Action : std::uint8_t {
    skip,
    number,
    // A number that has to be compared with the missing-value markers.
    number_or_marker,
    date,
    indicators
  };

  bool is_numeric() const { return action == Action::number || action == Action::number_or_marker; }

  Action action = Action::skip;
  // Of the number, or the first indicator, in a row.
  std::uint32_t place = 0;
  // For indicators, the index in Plan::features.
  std::uint32_t feature = 0;
  // Whether the user could have it skipped, or read as levels, instead.
  bool negotiable = false;
  // Whether levels that differ only in letter case stay apart.
  bool case_matters = false;
};

// How the records of a delimited file become rows of numbers.
struct Plan {
  std::vector<SourceColumn> features;
  // One for each column of the file.
  std::vector<Step> steps;
  Shape shape;
  NumberStyle style;
  bool missing_allowed = true;
  std::vector<std::string> notices;
  // The message to throw if a row labeled as a total is not left out as a summary row.
  std::string subtotal_error;
};

// Unless the tallies are of the `whole` file, the plan is a guess that holds if every row parses
// under it; and there is none if they leave some doubt that parsing would not expose.
std::optional<Plan> make_plan(const InputFile& file, const Layout& layout, const Request& request,
                              const std::vector<Tally>& tallies, std::optional<char> decimal,
                              bool whole);

}  // namespace isograd::io
