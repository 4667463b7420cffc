#include <fmt/compile.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <isograd/error.hpp>
#include <isograd/io/writers.hpp>

#include "runtime/float_mode.hpp"
#include "runtime/parallel.hpp"

namespace isograd::io {
namespace {

// The longest double, "-2.2250738585072014e-308", and a separator.
constexpr std::size_t number_bytes = 25;
constexpr std::size_t piece_values = std::size_t{1} << 14;

void require_columns(std::size_t given, std::size_t expected) {
  if (given != expected) {
    throw ArgumentError(
        fmt::format("rows of {} values for a table of {} columns", given, expected));
  }
}

// Always 128 bytes, so that the row count can be filled in afterwards.
template <Scalar T>
std::string npy_header(std::size_t rows, std::size_t columns) {
  const std::string fields =
      fmt::format("{{'descr': '{}f{}', 'fortran_order': False, 'shape': ({}, {}), }}",
                  std::endian::native == std::endian::little ? '<' : '>', sizeof(T), rows, columns);
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + fmt::format("{:117}\n", fields);
}

template <Scalar T>
std::string_view bytes_of(const T* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

template <Scalar T>
char* put_number(char* out, T value) {
  return std::isnan(value) ? std::copy_n("NaN", 3, out)
                           : fmt::format_to(out, FMT_COMPILE("{}"), value);
}

template <Scalar T>
void format_rows(const MatrixView<T>& block, std::string& text) {
  text.resize(block.rows * block.columns * number_bytes);
  char* out = text.data();
  for (std::size_t row = 0; row < block.rows; ++row) {
    for (std::size_t column = 0; column < block.columns; ++column) {
      out = put_number(out, block(row, column));
      *out++ = column + 1 < block.columns ? ',' : '\n';
    }
  }
  text.resize(out - text.data());
}

template <Scalar T>
void write_numbers(const Engine& engine, const MatrixView<T>& block, OutputFile& file) {
  const std::size_t piece_rows = std::max<std::size_t>(1, piece_values / block.columns);
  const std::size_t pieces = (block.rows + piece_rows - 1) / piece_rows;
  std::vector<std::string> texts(std::min({pieces, 4 * engine.threads(), std::size_t{128}}));
  for (std::size_t done = 0; done < pieces; done += texts.size()) {
    texts.resize(std::min(texts.size(), pieces - done));
    runtime::parallel_for(engine, texts.size(), [&](std::size_t piece) {
      const std::size_t first = (done + piece) * piece_rows;
      format_rows(block.row_range(first, std::min(piece_rows, block.rows - first)), texts[piece]);
    });
    for (const std::string& text : texts) {
      file.write(text);
    }
  }
}

std::string text_cell(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool formula = first != std::string::npos && std::string_view("=+-@").contains(text[first]);
  // Other delimiters are quoted too, since a spreadsheet may split at them.
  if (!formula && !text.empty() && text.find_first_of("\",;|\t\r\n #") == std::string::npos) {
    return text;
  }
  std::string cell = formula ? "\"'" : "\"";
  for (const char character : text) {
    cell.append(character == '"' ? 2 : 1, character);
  }
  return cell + '"';
}

}  // namespace

template <Scalar T>
NpyWriter<T>::NpyWriter(OutputFile& file, std::optional<std::size_t> rows, std::size_t columns)
    : file_(file), promised_rows_(rows), columns_(columns) {
  if (!rows && file.is_stream()) {
    throw ArgumentError("a .npy file written to a stream needs its row count in advance");
  }
  std::uint64_t bytes = 0;
  if (__builtin_mul_overflow(rows.value_or(0), columns, &bytes) ||
      __builtin_mul_overflow(bytes, sizeof(T), &bytes)) {
    bytes = std::numeric_limits<std::uint64_t>::max();
  }
  file.require_space(bytes);
  file.write(npy_header<T>(rows.value_or(0), columns));
}

template <Scalar T>
void NpyWriter<T>::write(const MatrixView<T>& block) {
  require_columns(block.columns, columns_);
  rows_ += block.rows;
  if ((block.column_stride == 1 || columns_ == 1) &&
      block.row_stride == static_cast<std::ptrdiff_t>(columns_)) {
    file_.write(bytes_of(block.data, block.rows * columns_));
    return;
  }
  std::vector<T> values(columns_);
  for (std::size_t row = 0; row < block.rows; ++row) {
    for (std::size_t column = 0; column < columns_; ++column) {
      values[column] = block(row, column);
    }
    file_.write(bytes_of(values.data(), columns_));
  }
}

template <Scalar T>
void NpyWriter<T>::finish() {
  if (!promised_rows_) {
    file_.rewrite_start(npy_header<T>(rows_, columns_));
  } else if (*promised_rows_ != rows_) {
    throw ArgumentError(
        fmt::format("{} rows were written to a table of {}", rows_, *promised_rows_));
  }
}

template class NpyWriter<float>;
template class NpyWriter<double>;

CsvWriter::CsvWriter(OutputFile& file, const std::vector<std::string>& names)
    : file_(file), columns_(names.size()) {
  if (names.empty()) {
    throw ArgumentError("a table needs at least one column");
  }
  write_row(std::vector<Cell>(names.begin(), names.end()));
}

void CsvWriter::write(const Engine& engine, const MatrixView<double>& block) {
  require_columns(block.columns, columns_);
  write_numbers(engine, block, file_);
}

void CsvWriter::write(const Engine& engine, const MatrixView<float>& block) {
  require_columns(block.columns, columns_);
  write_numbers(engine, block, file_);
}

void CsvWriter::write_row(std::span<const double> values) {
  const runtime::FloatMode mode;
  require_columns(values.size(), columns_);
  std::string text;
  format_rows(MatrixView<double>::row_major(values.data(), 1, columns_), text);
  file_.write(text);
}

void CsvWriter::write_row(std::span<const Cell> cells) {
  const runtime::FloatMode mode;
  require_columns(cells.size(), columns_);
  for (const Cell& cell : cells) {
    if (const auto* text = std::get_if<std::string>(&cell)) {
      file_.write(text_cell(*text));
    } else {
      char digits[number_bytes];
      file_.write({digits, put_number(digits, std::get<double>(cell))});
    }
    file_.write(&cell == &cells.back() ? "\n" : ",");
  }
}

}  // namespace isograd::io
