#pragma once

#include <cstddef>

#include "io/layout.hpp"
#include "io/outline.hpp"

namespace isograd::io {

// Ends `layout.range` above a row labeled as a total, or above a gap that only notes and rows such
// as "Average" follow. Those alone could be data. Rows are told by their labels, not their values.
void leave_out_footer(const InputFile& file, const Head& head, const Outline& outline,
                      const ReadOptions& options, Layout& layout);

// Shortens `range` by the blank lines and the padding at its end, and returns the number of empty
// rows removed. Two or more empty rows there are a spreadsheet's padding, but a single one stays.
std::size_t trim_padding_rows(const InputFile& file, const Layout& layout, TextRange& range);

}  // namespace isograd::io
