#pragma once

#include <span>
#include <vector>

#include "io/outline.hpp"

namespace isograd::io {

enum class FirstRowRole { data, ambiguous, header };

// Compares the numbers of a table's first row with those of the rows below it, to tell column names
// such as 2001,2002 or 400,450,500 from data. `numeric` marks the columns that hold numbers.
FirstRowRole classify_first_row(const Line& first_row, std::span<const Line* const> rows_below,
                                const std::vector<bool>& numeric);

}  // namespace isograd::io
