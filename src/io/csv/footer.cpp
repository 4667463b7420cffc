#include "io/csv/footer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace isograd::io {
namespace {

// What a line near the end of a file is.
enum class Foot { row, nothing, note, statistic, total };

Foot foot_of(const Line& line) {
  if (line.comment ||
      (*line.begin == '#' && line.cells.size() == 1 && !is_missing(line.cells[0].text))) {
    return Foot::nothing;
  }
  const auto first =
      std::ranges::find_if(line.cells, [](const Cell& cell) { return !cell.text.empty(); });
  if (first == line.cells.end()) {
    return Foot::row;
  }
  std::string label = lower_case(first->text);
  if (label.ends_with(':')) {
    label.pop_back();
  }
  if (is_total_label(label) || label == "sum") {
    return Foot::total;
  }
  if (is_statistic_label(label)) {
    return Foot::statistic;
  }
  const bool sentence = line.kinds[0] == Kind::word && label.contains(' ');
  return sentence && (std::ranges::none_of(line.kinds, is_number) || label.contains(": "))
             ? Foot::note
             : Foot::row;
}

}  // namespace

void leave_out_footer(const InputFile& file, const Head& head, const Outline& outline,
                      const ReadOptions& options, Layout& layout) {
  TextRange& range = layout.range;
  const std::size_t bytes =
      std::min<std::uint64_t>(range.end - range.begin, 8 * range.line_bytes + 4096);
  const std::uint64_t offset = range.end - bytes;
  const std::string tail = file.slice(offset, bytes) + '\n';
  std::optional<std::uint64_t> footer;
  bool has_text = false;
  for (std::size_t end = tail.size(); end > 2;) {
    const std::size_t start =
        tail.find_last_of("\r\n", end - (tail.compare(end - 2, 2, "\r\n") == 0 ? 3 : 2)) + 1;
    const std::string_view text(&tail[start], end - start);
    const std::vector<Line> lines =
        split_lines(text.data(), text.data() + text.size(), layout.delimiter, options);
    const Foot foot = lines.empty() ? Foot::nothing : foot_of(lines[0]);
    const bool is_kept = foot >= Foot::statistic && options.summary_rows == SummaryRows::keep;
    // The line may be the first row, or the end of a longer record.
    if (foot == Foot::row || is_kept || start == 0 || std::ranges::count(text, '"') % 2 != 0) {
      break;
    }
    has_text |= foot != Foot::nothing;
    if (foot == Foot::total || (lines.empty() && has_text)) {
      footer = offset + start;
    }
    end = start;
  }
  // Labels that also occur higher up are levels, and a table of text has rows that look like notes.
  bool has_numbers = false;
  bool has_labels = false;
  for (const Line& line : outline.lines) {
    if (const std::uint64_t place = head.offset_of(line.begin);
        place >= range.begin && place < footer) {
      has_numbers |= line.numbers > 0;
      has_labels |= foot_of(line) >= (line.numbers > 0 ? Foot::note : Foot::statistic);
    }
  }
  if (footer && has_numbers && !has_labels) {
    range.end = *footer;
    const std::string_view rest = trim(std::string_view(tail).substr(*footer - offset));
    layout.notices.push_back(fmt::format("the totals or notes below the table are left out: {}",
                                         show(single_spaced(rest))));
  }
}

std::size_t trim_padding_rows(const InputFile& file, const Layout& layout, TextRange& range) {
  const std::string padding{layout.delimiter, ' ', '\t', '\r', '\n'};
  std::string tail;
  std::size_t last_value = std::string::npos;
  for (std::uint64_t bytes = 4096;
       last_value == std::string::npos && tail.size() < range.end - range.begin; bytes *= 2) {
    bytes = std::min(bytes, range.end - range.begin);
    tail = file.slice(range.end - bytes, bytes);
    last_value = tail.find_last_not_of(padding);
  }
  const std::uint64_t offset = range.end - tail.size();
  tail += '\n';
  const char* const end = &tail.back();
  const char* next = tail.data();
  if (last_value != std::string::npos) {
    next = past_line_end(find_line_end(next + last_value));
  }
  const char* const rows_end = next;
  const char* empty_rows_end = next;
  std::size_t empty_row_count = 0;
  while (next < end && layout.delimiter != ' ') {
    const char* const line = std::exchange(next, past_line_end(find_line_end(next)));
    const std::size_t cell_count = std::count(line, next, layout.delimiter) + 1;
    if (cell_count > 1 && cell_count >= layout.columns.size()) {
      ++empty_row_count;
      empty_rows_end = next;
    }
  }
  range.end =
      offset + (std::min(empty_row_count == 1 ? empty_rows_end : rows_end, end) - tail.data());
  return empty_row_count == 1 ? 0 : empty_row_count;
}

}  // namespace isograd::io
