#include "io/npy_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <vector>

#include <isograd/error.hpp>
#include <isograd/io/reader.hpp>

#include "io/cell.hpp"
#include "io/system.hpp"

namespace isograd::io {
namespace {

constexpr std::size_t max_header_bytes = std::size_t{1} << 20;

// Reads the Python dictionary {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }.
class HeaderParser {
 public:
  HeaderParser(const InputFile& file, std::string_view text) : file_(file), text_(text) {}

  void parse(NpyHeader& header) {
    std::optional<std::string_view> type;
    std::optional<bool> column_major;
    std::optional<std::vector<std::uint64_t>> shape;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) {
          fail("holds records with named fields; save a plain array of numbers");
        }
        type = string();
      } else if (key == "fortran_order") {
        column_major = accept("True");
        require(*column_major || accept("False"));
      } else {
        require(key == "shape");
        shape = tuple();
      }
      require(accept(",") || text_.starts_with('}'));
    }
    if (!type || !column_major || !shape) {
      fail("has a damaged .npy header");
    }
    set_type(*type, header);
    set_shape(*shape, header);
    header.column_major = *column_major && header.columns > 1;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw DataError(fmt::format("{} {}", file_.name(), problem));
  }

  void require(bool valid) const {
    if (!valid) {
      fail("has a damaged .npy header");
    }
  }

  bool accept(std::string_view token) {
    text_ = trim(text_);
    const bool found = text_.starts_with(token);
    text_.remove_prefix(found ? token.size() : 0);
    return found;
  }

  void expect(std::string_view token) { require(accept(token)); }

  std::string_view take(std::size_t length) {
    require(length <= text_.size());
    const std::string_view taken = text_.substr(0, length);
    text_.remove_prefix(length);
    return taken;
  }

  std::string_view string() {
    const bool single = accept("'");
    require(single || accept("\""));
    const std::string_view value = take(text_.find(single ? '\'' : '"'));
    take(1);
    return value;
  }

  std::vector<std::uint64_t> tuple() {
    std::vector<std::uint64_t> values;
    expect("(");
    while (!accept(")")) {
      const std::optional<std::uint64_t> value =
          parse_count(take(text_.find_first_not_of("0123456789")));
      require(value.has_value());
      values.push_back(value.value_or(0));
      // Python 2 wrote long integers with an L.
      accept("L");
      require(accept(",") || text_.starts_with(')'));
    }
    return values;
  }

  void set_type(std::string_view type, NpyHeader& header) const {
    constexpr char foreign = std::endian::native == std::endian::little ? '>' : '<';
    const std::string_view code = type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0);
    constexpr std::array known{"f2", "f4", "f8", "i1", "i2", "i4",
                               "i8", "u1", "u2", "u4", "u8", "b1"};
    if (!std::ranges::contains(known, code)) {
      fail(
          fmt::format("holds values of type {}; only floats and integers of up to 64 bits and "
                      "booleans can be read",
                      show(type)));
    }
    header.kind = code[0];
    header.item_bytes = code[1] - '0';
    header.swapped = type[0] == foreign && header.item_bytes > 1;
  }

  void set_shape(const std::vector<std::uint64_t>& shape, NpyHeader& header) const {
    if (shape.empty() || shape.size() > 2) {
      fail(fmt::format("has {} dimensions, but a table has one or two", shape.size()));
    }
    header.rows = shape[0];
    header.columns = shape.size() == 2 ? shape[1] : 1;
    if (header.rows == 0 || header.columns == 0) {
      fail(header.rows == 0 ? "has no rows" : "has no columns");
    }
    if (header.columns > max_columns) {
      fail(fmt::format("has {} columns, and the limit is {}", header.columns, max_columns));
    }
    const std::size_t row_bytes = header.columns * header.item_bytes;
    const std::uint64_t held = file_.size() - header.data_offset;
    if (header.rows > held / row_bytes) {
      fail(fmt::format(
          "is cut short: {} rows of {} columns take {}, but it holds {} bytes", header.rows,
          header.columns,
          describe_bytes(static_cast<double>(header.rows) * static_cast<double>(row_bytes)), held));
    }
    // Rows that were appended, or a second array, would be lost without a word.
    if (const std::uint64_t extra = held - header.rows * row_bytes; extra >= row_bytes) {
      fail(fmt::format("has {} bytes more than the {} rows that its header claims", extra,
                       header.rows));
    }
  }

  const InputFile& file_;
  std::string_view text_;
};

}  // namespace

bool is_npy_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_regular_file(path, ignored) &&
         is_npy(*InputFile::open(path));
}

NpyHeader read_npy_header(const InputFile& file) {
  std::string start = file.slice(0, 12);
  start.resize(12);
  const auto byte = [&](std::size_t index) -> std::size_t {
    return static_cast<unsigned char>(start[index]);
  };
  if (byte(6) < 1 || byte(6) > 3) {
    throw DataError(
        fmt::format("{} is .npy version {}; versions 1 to 3 can be read", file.name(), byte(6)));
  }
  const std::size_t prefix = byte(6) == 1 ? 10 : 12;
  const std::size_t length =
      byte(8) | byte(9) << 8 | (byte(6) == 1 ? 0 : byte(10) << 16 | byte(11) << 24);
  NpyHeader header;
  header.data_offset = prefix + length;
  if (header.data_offset > file.size() || length > max_header_bytes) {
    throw DataError(
        fmt::format("{} is cut short or damaged: its header claims {} bytes", file.name(), length));
  }
  HeaderParser(file, file.slice(prefix, length)).parse(header);
  return header;
}

}  // namespace isograd::io
