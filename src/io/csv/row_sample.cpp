#include "io/csv/row_sample.hpp"

#include <algorithm>

namespace isograd::io {
namespace {

constexpr std::size_t rows_per_end = 40;

// The rows that lie wholly in `bytes` of `range` from `offset`. In the middle of the range, reading
// starts at the next line, and again after each error, since that line may be inside quotes.
std::vector<SampleRow> read_rows(const InputFile& file, const Layout& layout,
                                 const TextRange& range, std::uint64_t offset, std::size_t bytes) {
  const bool resynchronize = offset > range.begin;
  std::string text = file.slice(offset, bytes);
  if (offset + bytes < range.end) {
    // A final '\r' may be half of a line end.
    text.resize(text.find_last_of("\r\n", text.size() - 1 - text.ends_with('\r')) + 1);
  }
  const std::size_t size = text.size();
  text += '\n';
  const char* const begin = text.data();
  const auto get_offset = [&](const char* position) {
    return offset + std::min<std::size_t>(position - begin, size);
  };
  std::vector<SampleRow> rows;
  std::vector<Cell> cells;
  const char* next = resynchronize ? past_line_end(find_line_end(begin)) : begin;
  while (next < begin + size) {
    const char* const start = next;
    try {
      const Layout::Record record = layout.read_record(next, begin + text.size(), cells);
      if (record == Layout::Record::cut) {
        return resynchronize ? std::vector<SampleRow>() : rows;
      }
      if (record == Layout::Record::row) {
        rows.push_back({get_offset(start), get_offset(next), {start, next}});
      }
    } catch (const Fault&) {
      if (!resynchronize) {
        return {};
      }
      rows.clear();
      next = past_line_end(find_line_end(start));
    }
  }
  return rows;
}

}  // namespace

RowSample::RowSample(const InputFile& file, const Layout& layout, const TextRange& range) {
  const std::size_t max_bytes = std::max(std::size_t{1} << 19, 4 * range.line_bytes);
  const std::size_t bytes = std::min(2 * rows_per_end * range.line_bytes + 4096, max_bytes);
  if (range.end - range.begin <= 2 * bytes) {
    rows_ = read_rows(file, layout, range, range.begin, range.end - range.begin);
    limits_ = {rows_.size(), rows_.size()};
    if (rows_.size() > 2 * rows_per_end) {
      rows_.erase(rows_.begin() + rows_per_end, rows_.end() - rows_per_end);
    }
    return;
  }
  rows_ = read_rows(file, layout, range, range.begin, bytes);
  rows_.resize(std::min(rows_.size(), rows_per_end));
  const std::vector<SampleRow> tail = read_rows(file, layout, range, range.end - bytes, bytes);
  const std::size_t tail_count = std::min(tail.size(), rows_per_end);
  limits_ = {std::max<std::size_t>(rows_.size(), 1) - 1, std::max<std::size_t>(tail_count, 1) - 1};
  rows_.insert(rows_.end(), tail.end() - static_cast<std::ptrdiff_t>(tail_count), tail.end());
}

bool RowSample::allows(Margins margins) const {
  return margins.top <= std::min(limits_.top, max_summary_rows) &&
         margins.bottom <= std::min(limits_.bottom, max_summary_rows) &&
         margins.top + margins.bottom + 2 <= rows_.size();
}

bool RowSample::widen(Margins& margins, std::uint64_t offset) const {
  const auto row = std::ranges::find_if(
      rows_, [&](const SampleRow& each) { return each.begin <= offset && offset < each.end; });
  if (row == rows_.end()) {
    return false;
  }
  const std::size_t index = row - rows_.begin();
  const Margins wider = 2 * index < rows_.size()
                            ? Margins{std::max(margins.top, index + 1), margins.bottom}
                            : Margins{margins.top, std::max(margins.bottom, rows_.size() - index)};
  if (wider == margins || !allows(wider)) {
    return false;
  }
  margins = wider;
  return true;
}

TextRange RowSample::trim_range(TextRange range, Margins margins) const {
  if (margins.top > 0) {
    range.begin = rows_[margins.top].begin;
  }
  if (margins.bottom > 0) {
    range.end = rows_[rows_.size() - margins.bottom - 1].end;
  }
  return range;
}

}  // namespace isograd::io
