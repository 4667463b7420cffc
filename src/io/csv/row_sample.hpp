#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "io/layout.hpp"

namespace isograd::io {

// The most rows at each end of a table that can be summary rows.
inline constexpr std::size_t max_summary_rows = 8;

// Numbers of rows at the top and at the bottom of a table.
struct Margins {
  std::size_t top = 0;
  std::size_t bottom = 0;

  bool operator==(const Margins&) const = default;
};

struct SampleRow {
  // File offsets.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  // The text of the record, with its line end.
  std::string text;
};

// The first and the last few dozen rows of a table, in file order.
class RowSample {
 public:
  RowSample() = default;
  // An end of the table that has a malformed record gives fewer rows, or none.
  RowSample(const InputFile& file, const Layout& layout, const TextRange& range);

  const std::vector<SampleRow>& get_rows() const { return rows_; }

  // Whether the margins are within the limit, and leave at least two sampled rows between them.
  bool allows(Margins margins) const;

  // Widens `margins` to include the row at `offset`. False, with no change, if that is not allowed.
  bool widen(Margins& margins, std::uint64_t offset) const;

  // `range` without the rows in `margins`.
  TextRange trim_range(TextRange range, Margins margins) const;

 private:
  std::vector<SampleRow> rows_;
  // The most rows that each margin can have, with an adjacent row still in the sample.
  Margins limits_;
};

}  // namespace isograd::io
