#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/plan.hpp"

namespace isograd::io {

// The Fault::message for `cells[column]`, which does not parse under `plan`.
std::string explain_bad_cell(const Layout& layout, const Plan& plan, const std::vector<Cell>& cells,
                             std::size_t column);

}  // namespace isograd::io
