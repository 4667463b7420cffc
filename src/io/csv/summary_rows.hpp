#pragma once

#include <optional>
#include <string>

#include "io/csv/column_statistics.hpp"
#include "io/csv/row_sample.hpp"
#include "io/plan.hpp"

namespace isograd::io {

// One pass over the rows of a table, except for those in `skipped`.
struct ParsedRows {
  const Plan& plan;
  const ColumnStatistics& statistics;
  Margins skipped;
  // The machine epsilon of the type that the cells were parsed into.
  double epsilon = 0;
};

struct SummaryRowsFound {
  Margins margins;
  std::string notice;
};

// The rows to leave out because they hold sums or means of the others; these include `skipped`.
// Throws DataError if a match may be chance and `request` does not settle it.
std::optional<SummaryRowsFound> find_summary_rows(const InputFile& file, const Layout& layout,
                                                  const Request& request, const RowSample& sample,
                                                  const ParsedRows& parsed);

}  // namespace isograd::io
