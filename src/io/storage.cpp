#include "io/storage.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "io/cell.hpp"

namespace isograd::io {
namespace {

// Gives each piece of `from` back to the system once it is copied, so that memory never doubles.
void move_bytes(const Buffer& from, const Buffer& to, std::size_t bytes) {
  constexpr std::size_t piece = std::size_t{2} << 20;
  for (std::size_t done = 0; done < bytes; done += piece) {
    std::memcpy(to.as<char>() + done, from.as<char>() + done, std::min(piece, bytes - done));
    if (done + piece <= bytes) {
      madvise(from.as<char>() + done, piece, MADV_DONTNEED);
    }
  }
}

template <Scalar T>
void copy_rows(const T* in, std::size_t in_stride, std::size_t rows, std::size_t width, T* out,
               std::size_t out_stride) {
  if (width >= 8) {
    for (std::size_t row = 0; row < rows; ++row) {
      std::memcpy(out + row * out_stride, in + row * in_stride, width * sizeof(T));
    }
    return;
  }
  for (std::size_t column = 0; column < width; ++column) {
    for (std::size_t row = 0; row < rows; ++row) {
      out[row * out_stride + column] = in[row * in_stride + column];
    }
  }
}

}  // namespace

template <Scalar T>
void Storage<T>::reserve(std::size_t rows, std::size_t kept) {
  for (std::size_t part = 0; part < arrays_.size(); ++part) {
    Buffer larger(rows * widths_[part] * sizeof(T));
    move_bytes(arrays_[part], larger, kept * widths_[part] * sizeof(T));
    arrays_[part] = std::move(larger);
  }
  capacity_ = rows;
}

template <Scalar T>
void Storage<T>::put(std::size_t first, std::size_t count, const T* table) const {
  const std::size_t stride = widths_[0] + widths_[1] + widths_[2];
  for (std::size_t part = 0; part < arrays_.size() && count > 0; ++part) {
    const std::size_t width = widths_[part];
    copy_rows(table, stride, count, width, arrays_[part].template as<T>() + first * width, width);
    table += width;
  }
}

template <Scalar T>
void Storage<T>::remove_unused_levels(std::size_t rows, std::vector<SourceColumn>& features,
                                      std::vector<std::string>& notices) {
  T* const x = arrays_[0].template as<T>();
  const std::size_t width = widths_[0];
  std::vector<std::size_t> kept_columns;
  std::vector<SourceColumn> kept_features;
  std::size_t first = 0;
  for (SourceColumn& feature : features) {
    if (feature.levels.empty()) {
      kept_columns.push_back(first++);
      kept_features.push_back(std::move(feature));
      continue;
    }
    const std::size_t indicators = feature.levels.size() - 1;
    std::vector<bool> used(indicators + 1);
    // No row has the baseline "", but it must stay, so that every other level keeps its indicator.
    used[0] = feature.levels[0].empty();
    std::size_t unseen = used.size() - used[0];
    for (std::size_t row = 0; row < rows && unseen > 0; ++row) {
      const T* values = x + row * width + first;
      const std::size_t level =
          (std::find(values, values + indicators, 1) - values + 1) % used.size();
      unseen -= !used[level];
      used[level] = true;
    }
    SourceColumn kept{feature.name};
    for (std::size_t level = 0; level < used.size(); ++level) {
      if (used[level] && !kept.levels.empty()) {
        kept_columns.push_back(first + level - 1);
      }
      if (used[level]) {
        kept.levels.push_back(feature.levels[level]);
      }
    }
    if (kept.levels.size() > 1) {
      kept_features.push_back(std::move(kept));
    } else {
      notices.push_back(fmt::format("column {} is left out: the complete rows have only one value",
                                    show(feature.name)));
    }
    first += indicators;
  }
  features = std::move(kept_features);
  widths_[0] = kept_columns.size();
  T* out = x;
  for (std::size_t row = 0; row < rows && widths_[0] < width; ++row) {
    for (const std::size_t column : kept_columns) {
      *out++ = x[row * width + column];
    }
  }
}

template <Scalar T>
Table Storage<T>::release(std::size_t rows) {
  const auto view = [&](std::size_t part) {
    return widths_[part] == 0
               ? MatrixView<T>{nullptr, rows}
               : MatrixView<T>::row_major(arrays_[part].template as<T>(), rows, widths_[part]);
  };
  Table table{.rows = DatasetView<T>{view(0), view(1), view(2)}};
  table.storage.push_back(std::make_shared<std::array<Buffer, 3>>(std::move(arrays_)));
  return table;
}

template <Scalar T>
void copy_features(const Table& table, std::size_t first, std::size_t count, T* out,
                   std::size_t stride) {
  const std::size_t width = table.shape().features;
  if (const auto* view = std::get_if<DatasetView<T>>(&table.rows)) {
    for (std::size_t column = 0; column < width; ++column) {
      for (std::size_t row = 0; row < count; ++row) {
        out[row * stride + column] = view->x(first + row, column);
      }
    }
    return;
  }
  std::vector<T> rows(count * width);
  std::get<const RowSource<T>*>(table.rows)->read(first, count, rows.data());
  copy_rows(rows.data(), width, count, width, out, stride);
}

template class Storage<float>;
template class Storage<double>;
template void copy_features(const Table&, std::size_t, std::size_t, float*, std::size_t);
template void copy_features(const Table&, std::size_t, std::size_t, double*, std::size_t);

}  // namespace isograd::io
