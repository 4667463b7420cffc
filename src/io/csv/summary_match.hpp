#pragma once

#include <cstddef>
#include <span>
#include <vector>

// Whether one row holds the sums or means of a table, and how likely an ordinary row is to do so.
namespace isograd::io {

// One numeric column, as seen by a candidate row.
struct ColumnEvidence {
  // The candidate's value, and the place value of its last significant digit.
  double value = 0;
  double unit = 0;
  // Over all data rows of the table.
  double sum = 0;
  double count = 0;
  // The typical place value of the last digit in the column.
  double data_unit = 0;
  // A bound on the floating-point error of `sum`.
  double sum_error = 0;
  // The values of some data rows, which are the same rows for every column. Missing ones are NaN.
  std::span<const double> sample;
};

struct SummaryMatch {
  // An estimate of the probability that an ordinary row matches this well.
  double probability = 1;
  // Whether every column matches, and there is at least one.
  bool is_complete = false;
  // Whether the evidence includes a sum. Unlike a mean, a sum identifies the set of data rows.
  bool has_sum = false;
};

SummaryMatch match_summary(const std::vector<ColumnEvidence>& columns);

}  // namespace isograd::io
