#include "cli/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/console.hpp"

namespace isograd::cli {
namespace {

// In characters: UTF-8's continuation bytes take no room.
std::size_t width(const std::string& cell) {
  return std::ranges::count_if(cell, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void TextTable::add(std::vector<std::string> cells) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (std::size_t column = 0; column < cells.size(); ++column) {
    cells[column] = printable(cells[column]);
    widths_[column] = std::max(widths_[column], width(cells[column]));
  }
  rows_.push_back(std::move(cells));
}

std::string TextTable::text() const {
  std::string lines;
  for (const std::vector<std::string>& row : rows_) {
    std::string line(indent_, ' ');
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::size_t padding = widths_[column] - width(row[column]);
      const bool left = column < alignment_.size() && alignment_[column] == Align::left;
      line.append(left ? 0 : padding, ' ').append(row[column]).append(left ? padding + 2 : 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    lines.append(line).push_back('\n');
  }
  return lines;
}

std::string rounded(double value, int digits) {
  return std::isnan(value) ? "undefined" : fmt::format("{:.{}g}", value + 0.0, digits);
}

}  // namespace isograd::cli
