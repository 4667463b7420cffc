#include "io/npy.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "io/storage.hpp"
#include "runtime/float_mode.hpp"

namespace isograd::io {
namespace {

// Raw bytes are converted in pieces that stay in the cache.
constexpr std::size_t piece_bytes = std::size_t{256} << 10;
// Smaller reads come from a row shuffle, which has no use for the rows that follow.
constexpr std::size_t least_read_ahead = std::size_t{16} << 10;

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double special = fraction == 0 ? std::numeric_limits<double>::infinity()
                                         : std::numeric_limits<double>::quiet_NaN();
    const double magnitude = exponent == 31  ? special
                             : exponent == 0 ? std::ldexp(fraction, -24)
                                             : std::ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 != 0 ? -magnitude : magnitude;
  }
  explicit operator float() const { return static_cast<float>(static_cast<double>(*this)); }
};

struct Boolean {
  std::uint8_t byte;

  explicit operator double() const { return byte != 0 ? 1 : 0; }
  explicit operator float() const { return byte != 0 ? 1 : 0; }
};

// Converts `count` items that lie `in_step` bytes apart to values `out_step` apart.
template <Scalar T>
using Convert = void (*)(const char* in, std::size_t in_step, std::size_t count, T* out,
                         std::size_t out_step, bool swapped);

template <Scalar T, class Item>
void convert(const char* in, std::size_t in_step, std::size_t count, T* out, std::size_t out_step,
             bool swapped) {
  for (; count > 0; --count, in += in_step, out += out_step) {
    std::array<char, sizeof(Item)> bytes{};
    std::memcpy(bytes.data(), in, sizeof(Item));
    if (swapped) {
      std::reverse(bytes.begin(), bytes.end());
    }
    *out = static_cast<T>(std::bit_cast<Item>(bytes));
  }
}

template <Scalar T>
Convert<T> converter(const NpyHeader& header) {
  using Sizes = std::array<Convert<T>, 4>;
  constexpr Sizes floats{nullptr, convert<T, Half>, convert<T, float>, convert<T, double>};
  constexpr Sizes integers{convert<T, std::int8_t>, convert<T, std::int16_t>,
                           convert<T, std::int32_t>, convert<T, std::int64_t>};
  constexpr Sizes naturals{convert<T, std::uint8_t>, convert<T, std::uint16_t>,
                           convert<T, std::uint32_t>, convert<T, std::uint64_t>};
  const Sizes& sizes = header.kind == 'f' ? floats : header.kind == 'i' ? integers : naturals;
  return header.kind == 'b' ? convert<T, Boolean> : sizes[std::countr_zero(header.item_bytes)];
}

template <Scalar T>
bool is_native(const NpyHeader& header) {
  return header.kind == 'f' && header.item_bytes == sizeof(T) && !header.swapped;
}

template <Scalar T>
class NpySource final : public RowSource<T> {
 public:
  NpySource(NpyFile npy, const Request& request, Table outside)
      : file_(std::move(npy.file)),
        header_(npy.header),
        shape_(request.shape(request.features.size())),
        outside_(std::move(outside)),
        has_outside_(request.outside_targets > 0),
        convert_(converter<T>(header_)) {
    shape_.rows = header_.rows;
    const std::vector<std::size_t> places = request.places(header_.columns);
    for (std::size_t column = 0; column < places.size(); ++column) {
      if (!runs_.empty() && !header_.column_major &&
          runs_.back().column + runs_.back().count == column &&
          runs_.back().place + runs_.back().count == places[column]) {
        ++runs_.back().count;
      } else if (places[column] != Request::unused) {
        runs_.push_back({column, places[column], 1});
      }
    }
  }

  Shape shape() const override { return shape_; }
  bool thread_safe() const override { return true; }

  void read(std::size_t first, std::size_t count, T* table) const override {
    const runtime::FloatMode mode;
    const std::size_t ahead =
        continues(first, count) ? std::min(count, shape_.rows - first - count) : 0;
    if (header_.column_major) {
      read_columns(first, count, ahead, table);
    } else {
      read_rows(first, count, ahead, table);
    }
    if (has_outside_) {
      copy_features(outside_, first, count, table + shape_.features, shape_.columns());
    }
  }

 private:
  // Neighbouring columns that stay neighbours.
  struct Run {
    std::size_t column;
    std::size_t place;
    std::size_t count;
  };

  // Whether a recent read ended where this one starts. Each thread follows a stretch of its own,
  // and the system's read-ahead follows only one for each open file.
  bool continues(std::size_t first, std::size_t count) const {
    if (count * header_.columns * header_.item_bytes < least_read_ahead) {
      return false;
    }
    const auto slot = [&](std::uint64_t row) -> auto& {
      return recent_ends_[row * 0x9e3779b97f4a7c15 >> 56];
    };
    const bool found = slot(first).load(std::memory_order_relaxed) == first;
    slot(first + count).store(first + count, std::memory_order_relaxed);
    return found;
  }

  void read_rows(std::size_t first, std::size_t count, std::size_t ahead, T* table) const {
    const std::size_t item = header_.item_bytes;
    const std::size_t row_bytes = header_.columns * item;
    const std::size_t width = shape_.columns();
    const std::uint64_t offset = header_.data_offset + first * row_bytes;
    if (ahead > 0) {
      file_->read_ahead(offset + count * row_bytes, ahead * row_bytes);
    }
    if (is_native<T>(header_) && runs_[0].count == header_.columns && width == header_.columns) {
      file_->read(offset, count * row_bytes, table);
      return;
    }
    const std::size_t piece_rows = std::min(count, piece_bytes / row_bytes + 1);
    const auto raw = std::make_unique_for_overwrite<char[]>(piece_rows * row_bytes);
    for (std::size_t done = 0; done < count; done += piece_rows) {
      const std::size_t rows = std::min(piece_rows, count - done);
      file_->read(offset + done * row_bytes, rows * row_bytes, raw.get());
      for (const Run& run : runs_) {
        const char* in = raw.get() + run.column * item;
        T* out = table + done * width + run.place;
        if (run.count == 1) {
          convert_(in, row_bytes, rows, out, width, header_.swapped);
          continue;
        }
        for (std::size_t row = 0; row < rows; ++row) {
          convert_(in + row * row_bytes, item, run.count, out + row * width, 1, header_.swapped);
        }
      }
    }
  }

  void read_columns(std::size_t first, std::size_t count, std::size_t ahead, T* table) const {
    const std::size_t item = header_.item_bytes;
    const std::size_t width = shape_.columns();
    const std::size_t piece_rows = std::min(count, piece_bytes / item);
    const auto raw = std::make_unique_for_overwrite<char[]>(piece_rows * item);
    for (const Run& run : runs_) {
      const std::uint64_t offset = header_.data_offset + (run.column * header_.rows + first) * item;
      if (ahead * item >= least_read_ahead) {
        file_->read_ahead(offset + count * item, ahead * item);
      }
      for (std::size_t done = 0; done < count; done += piece_rows) {
        const std::size_t rows = std::min(piece_rows, count - done);
        file_->read(offset + done * item, rows * item, raw.get());
        convert_(raw.get(), item, rows, table + done * width + run.place, width, header_.swapped);
      }
    }
  }

  std::shared_ptr<const InputFile> file_;
  NpyHeader header_;
  Shape shape_;
  Table outside_;
  bool has_outside_;
  Convert<T> convert_;
  std::vector<Run> runs_;
  mutable std::array<std::atomic<std::size_t>, 256> recent_ends_{};
};

template <Scalar T>
std::optional<MatrixView<T>> select(const MatrixView<T>& all,
                                    const std::vector<std::size_t>& columns) {
  if (columns.empty()) {
    return MatrixView<T>{nullptr, all.rows};
  }
  const std::size_t step = columns.size() > 1 ? columns[1] - columns[0] : 1;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index] != columns[0] + index * step) {
      return std::nullopt;
    }
  }
  MatrixView<T> view = all.column_range(columns[0], columns.size());
  view.column_stride *= static_cast<std::ptrdiff_t>(step);
  return view;
}

}  // namespace

template <Scalar T>
std::optional<Table> NpyFile::map(const Request& request) const {
  const std::shared_ptr<const void> mapping =
      is_native<T>(header) && header.data_offset % sizeof(T) == 0 ? file->map() : nullptr;
  if (!mapping) {
    return std::nullopt;
  }
  const std::size_t header_values = header.data_offset / sizeof(T);
  const T* data = static_cast<const T*>(mapping.get()) + header_values;
  const auto all = header.column_major
                       ? MatrixView<T>::column_major(data, header.rows, header.columns)
                       : MatrixView<T>::row_major(data, header.rows, header.columns);
  std::vector<std::size_t> features;
  features.reserve(request.features.size());
  for (const FeatureRequest& feature : request.features) {
    features.push_back(feature.column);
  }
  const auto x = select(all, features);
  const auto y = select(all, request.targets);
  if (!x || !y) {
    return std::nullopt;
  }
  const auto weights = request.weights ? all.column_range(*request.weights, 1) : MatrixView<T>{};
  return Table{.rows = DatasetView<T>{*x, *y, weights}, .storage = {mapping}};
}

template <Scalar T>
std::shared_ptr<const RowSource<T>> NpyFile::source(const Request& request,
                                                    const Table& outside) const {
  return std::make_shared<NpySource<T>>(*this, request, outside);
}

template std::optional<Table> NpyFile::map<float>(const Request&) const;
template std::optional<Table> NpyFile::map<double>(const Request&) const;
template std::shared_ptr<const RowSource<float>> NpyFile::source(const Request&,
                                                                 const Table&) const;
template std::shared_ptr<const RowSource<double>> NpyFile::source(const Request&,
                                                                  const Table&) const;

}  // namespace isograd::io
