#pragma once

#include <vector>

#include "io/record.hpp"

namespace isograd::io {

// Whether a quoted cell of the record spans lines that are complete rows if its quotation marks are
// ordinary characters, as ditto marks and inch marks are.
bool has_stray_quotes(const std::vector<Cell>& cells, char delimiter);

}  // namespace isograd::io
