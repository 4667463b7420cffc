#include "table_reader.hpp"

#include <optional>
#include <string>
#include <vector>

#include <isograd/error.hpp>

#include "io/cell.hpp"
#include "io/reader_state.hpp"
#include "support.hpp"

namespace isograd::fuzz {
namespace {

using namespace io;

template <Scalar T>
std::vector<double> copy_values(const DatasetView<T>& data) {
  std::vector<double> values;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    for (const MatrixView<T>& part : {data.x, data.y, data.weights}) {
      for (std::size_t column = 0; column < part.columns; ++column) {
        values.push_back(part(row, column));
      }
    }
  }
  return values;
}

template <Scalar T>
std::vector<double> copy_values(const RowSource<T>& source) {
  std::vector<T> values(source.shape().rows * source.shape().columns());
  source.read(0, source.shape().rows, values.data());
  return {values.begin(), values.end()};
}

bool have_same_values(const Table& first, const Table& second) {
  const auto get_values = [](const auto& data) { return copy_values(data); };
  return have_same_bits(first.visit(get_values), second.visit(get_values));
}

void select_value_options(unsigned bits, ReadOptions& options) {
  options.intercept = (bits & 1) == 0;
  if ((bits & 2) != 0) {
    options.index_base = bits >> 2 & 1;
  }
  const std::vector<std::vector<std::string>> markers{{}, {"."}, {"-999", "NA", "1"}};
  if (const unsigned choice = bits >> 3 & 3; choice != 0) {
    options.na_values = markers[choice - 1];
  }
  const std::vector<std::vector<std::string>> features{{"when"}, {"X", "group"}, {"x1"}};
  if (const unsigned choice = bits >> 5 & 3; choice != 0) {
    options.features = features[choice - 1];
  }
}

ReadOptions select_layout_options(unsigned bits) {
  ReadOptions options;
  options.dtype = (bits & 1) != 0 ? Dtype::f32 : Dtype::f64;
  options.missing = (bits & 2) != 0 ? Missing::drop : Missing::automatic;
  switch (bits >> 2 & 15) {
    case 1:
      options.header = true;
      break;
    case 2:
      options.header = false;
      break;
    case 3:
      options.decimal = ',';
      break;
    case 4:
      options.decimal = '.';
      break;
    case 5:
      options.delimiter = ' ';
      break;
    case 6:
      options.targets = {"1"};
      break;
    case 7:
      options.weights = "2";
      break;
    case 9:
      options.categorical = {"1"};
      break;
    case 11:
      options.features = {"3", "1"};
      break;
    case 12:
      options.skip_lines = 1;
      break;
    case 13:
      options.encoding = "UTF-8";
      break;
    default:
      break;
  }
  return options;
}

// An index of 10,000 to a million is valid, but its dense rows would slow the search to a crawl.
bool has_large_index(std::string_view bytes) {
  std::size_t digits = 0;
  for (const char byte : bytes) {
    if (byte == ':' && digits >= 5 && digits <= 7) {
      return true;
    }
    digits = is_digit(byte) ? digits + (digits > 0 || byte != '0') : 0;
  }
  return false;
}

std::optional<Table> try_read(const std::string& bytes, const ReadOptions& options,
                              std::size_t chunk_bytes) {
  try {
    const Reader::State reader(get_engine(), InputFile::of_bytes("input", bytes), options,
                               chunk_bytes);
    Table table = reader.read(options);
    if (table.rows_dropped == 0 && !options.weights) {
      // A prediction also keeps empty rows and rows of means.
      const Table again = reader.read_like(table.schema);
      require(again.shape().rows > table.shape().rows || have_same_values(table, again),
              "read_like gives the values of read");
    }
    return table;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void check_table_reader(const TableFormat& format, std::string_view input) {
  if (input.size() < 2 || has_large_index(input)) {
    return;
  }
  ReadOptions options = select_layout_options(static_cast<unsigned char>(input[input.size() - 2]));
  select_value_options(static_cast<unsigned char>(input.back()), options);
  input.remove_suffix(2);
  const std::string bytes = std::string(format.prefix).append(input);
  const std::optional<Table> whole = try_read(bytes, options, 2 * bytes.size() + 8);
  options.residence = Residence::stream;
  const std::optional<Table> chunked = try_read(bytes, options, 8);
  require(format.acceptance_depends_on_chunks || whole.has_value() == chunked.has_value(),
          "the chunk size does not decide whether the input is accepted");
  if (whole && chunked && whole->schema == chunked->schema) {
    require(have_same_values(*whole, *chunked), "the chunk size does not change the values");
  }
}

}  // namespace isograd::fuzz
