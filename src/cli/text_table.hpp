#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace isograd::cli {

enum class Align { left, right };

// Rows of text in aligned columns. A heading is just the first row.
class TextTable {
 public:
  // Columns past the end of `alignment` are aligned to the right.
  explicit TextTable(std::vector<Align> alignment = {Align::left}, std::size_t indent = 0)
      : alignment_(std::move(alignment)), indent_(indent) {}

  void add(std::vector<std::string> cells);

  // Each line ends with a newline.
  std::string text() const;

 private:
  std::vector<Align> alignment_;
  std::size_t indent_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
};

// A number for people to read, with at most so many significant digits.
std::string rounded(double value, int digits = 10);

}  // namespace isograd::cli
