#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "io/cell.hpp"
#include "io/layout.hpp"
#include "io/levels.hpp"

namespace isograd::io {

// What shows whether cells such as 1.016 have a decimal point or a thousands separator.
struct GroupingEvidence {
  // The largest magnitude of an integer of up to three digits.
  std::size_t max_integer = 0;
  // Among cells of Kind::maybe_point: the range of the integer parts, and how many end in a zero.
  std::size_t min_integer_part = 1000;
  std::size_t max_integer_part = 0;
  std::size_t trailing_zero_count = 0;
};

// What the cells of one column are.
struct Tally {
  std::array<std::size_t, kind_count> kinds{};
  // Its different words, or all its different values if it is mostly words; collected until there
  // is one more than the column's limit.
  Spellings values;
  std::size_t different_words = 0;
  // The first label such as "Subtotal", if any.
  std::string total_label;
  GroupingEvidence grouping;

  std::size_t count(Kind kind) const { return kinds[static_cast<std::size_t>(kind)]; }
  std::size_t words() const { return count(Kind::date) + count(Kind::word); }
  // Formatted or not.
  std::size_t numbers() const;
  bool has_only_formatted_numbers() const { return numbers() == count(Kind::formatted); }
};

std::size_t level_limit(Use use);

// A tally for each column, over the rows in `range`. Those of columns not in use stay empty.
std::vector<Tally> survey(const Engine& engine, const InputFile& file, const Layout& layout,
                          const Request& request, const TextRange& range);

}  // namespace isograd::io
