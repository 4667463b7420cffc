#include "cli/loaded_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <type_traits>

#include <isograd/error.hpp>

#include "data/row_order.hpp"
#include "io/system.hpp"

namespace isograd::cli {
namespace {

// Enough to keep several threads busy.
constexpr std::size_t block_values = std::size_t{1} << 21;

template <Scalar T, class Fill>
void fill_as_doubles(std::span<double> values, const Fill& fill) {
  if constexpr (std::is_same_v<T, double>) {
    fill(values.data());
  } else {
    std::vector<T> narrow(values.size());
    fill(narrow.data());
    std::ranges::copy(narrow, values.begin());
  }
}

template <Scalar T>
void copy_rows(const Engine& /*engine*/, const DatasetView<T>& view, std::size_t first,
               std::size_t count, std::span<double> values) {
  double* next = values.data();
  for (std::size_t row = first; row < first + count; ++row) {
    for (const MatrixView<T>* part : {&view.x, &view.y, &view.weights}) {
      for (std::size_t column = 0; column < part->columns; ++column) {
        *next++ = (*part)(row, column);
      }
    }
  }
}

template <Scalar T>
void copy_rows(const Engine& /*engine*/, const RowSource<T>& source, std::size_t first,
               std::size_t count, std::span<double> values) {
  fill_as_doubles<T>(values, [&](T* table) { source.read(first, count, table); });
}

template <Scalar T>
void copy_rows(const Engine& engine, const Synthetic<T>& made, std::size_t first, std::size_t count,
               std::span<double> values) {
  fill_as_doubles<T>(values, [&](T* table) { made.fill(engine, first, count, table); });
}

}  // namespace

DatasetView<double> RowBlock::view() const {
  const auto all = MatrixView<double>::row_major(values.data(), shape.rows, shape.columns());
  return {all.column_range(0, shape.features), all.column_range(shape.features, shape.targets),
          all.column_range(shape.features + shape.targets, shape.weighted ? 1 : 0)};
}

LoadedData::LoadedData(io::Table table, std::vector<std::string> left_out, MappedFileWatch watch)
    : table_(std::move(table)), left_out_(std::move(left_out)), watch_(std::move(watch)) {}

LoadedData::LoadedData(const Engine& engine, const SyntheticOptions& options, io::Dtype dtype,
                       io::Residence residence) {
  if (dtype == io::Dtype::f32) {
    synthesise<float>(engine, options, residence);
  } else {
    synthesise<double>(engine, options, residence);
  }
  io::Schema& schema = table_.schema;
  for (std::size_t feature = 1; feature <= options.features; ++feature) {
    schema.columns.push_back(fmt::format("x{}", feature));
    schema.features.push_back({schema.columns.back()});
  }
  schema.columns.emplace_back("y");
  schema.targets = {"y"};
}

template <Scalar T>
void LoadedData::synthesise(const Engine& engine, const SyntheticOptions& options,
                            io::Residence residence) {
  const Synthetic<T> made(options);
  truth_ = {{made.weights().begin(), made.weights().end()}, made.intercept()};
  unstored_ = made;
  if (residence == io::Residence::stream ||
      (residence == io::Residence::automatic && bytes() > most_stored_bytes)) {
    return;
  }
  if (bytes() > most_stored_bytes && bytes() > static_cast<double>(io::memory_budget())) {
    throw DataError(fmt::format("the synthetic data takes {}, and memory allows {}",
                                io::describe_bytes(bytes()),
                                io::describe_bytes(static_cast<double>(io::memory_budget()))));
  }
  const auto stored = std::make_shared<Dataset<T>>(made.store(engine));
  table_ = {.rows = stored->view, .storage = {stored}};
  unstored_.reset();
}

Data LoadedData::data() const {
  const auto as_data = [](const auto& rows) -> Data { return rows; };
  return unstored_ ? std::visit(as_data, *unstored_) : table_.visit(as_data);
}

io::Dtype LoadedData::dtype() const {
  const bool single = unstored_ ? std::holds_alternative<Synthetic<float>>(*unstored_)
                                : std::holds_alternative<DatasetView<float>>(table_.rows) ||
                                      std::holds_alternative<const RowSource<float>*>(table_.rows);
  return single ? io::Dtype::f32 : io::Dtype::f64;
}

double LoadedData::bytes() const {
  return static_cast<double>(shape().rows) *
         static_cast<double>(shape().columns() * value_bytes(dtype()));
}

void LoadedData::append_rows(const Engine& engine, std::size_t first, std::size_t count,
                             RowBlock& block) const {
  const std::size_t held = block.shape.rows;
  block.shape = shape();
  block.shape.rows = held + count;
  block.values.resize(block.shape.rows * block.shape.columns());
  const auto copy = [&](const auto& rows) {
    copy_rows(engine, rows, first, count,
              std::span(block.values).subspan(held * block.shape.columns()));
  };
  if (unstored_) {
    std::visit(copy, *unstored_);
  } else {
    table_.visit(copy);
  }
}

RowBlock LoadedData::sample(const Engine& engine, std::size_t max_row_count) const {
  constexpr std::size_t max_value_count = std::size_t{1} << 23;
  const Shape whole = shape();
  const std::size_t stratum_count =
      std::min({whole.rows, max_row_count, max_value_count / whole.columns() + 1});
  RowBlock block;
  // Searching whole strata for a nonzero weight is slow, so only an empty sample is worth it.
  for (const std::size_t max_attempts : {std::size_t{16}, whole.rows}) {
    for (std::size_t stratum = 0; stratum < stratum_count; ++stratum) {
      // A random row of each stratum, since a fixed stride could alias with periodic data.
      const std::size_t first = stratum * whole.rows / stratum_count;
      const std::size_t length = (stratum + 1) * whole.rows / stratum_count - first;
      const std::size_t offset = data::hash(0, stratum) % length;
      for (std::size_t attempt = 0; attempt < std::min(length, max_attempts); ++attempt) {
        append_rows(engine, first + (offset + attempt) % length, 1, block);
        if (!whole.weighted || block.values.back() != 0) {
          break;
        }
        block.values.resize(--block.shape.rows * whole.columns());
      }
    }
    if (block.shape.rows != 0) {
      break;
    }
  }
  return block;
}

void LoadedData::for_each_block(
    const Engine& engine,
    const std::function<void(const DatasetView<double>&, std::size_t)>& use) const {
  const Shape whole = shape();
  const std::size_t block_rows = block_values / whole.columns() + 1;
  const auto* in_place = unstored_ ? nullptr : std::get_if<DatasetView<double>>(&table_.rows);
  RowBlock block;
  for (std::size_t first = 0; first < whole.rows; first += block_rows) {
    const std::size_t count = std::min(block_rows, whole.rows - first);
    if (in_place == nullptr) {
      block.shape.rows = 0;
      append_rows(engine, first, count, block);
    }
    use(in_place != nullptr ? in_place->row_range(first, count) : block.view(), first);
  }
}

void LoadedData::require_finite(const DatasetView<double>& block, std::size_t first,
                                const std::string& label) const {
  const auto check = [&](const MatrixView<double>& part, const std::vector<std::string>& names) {
    for (std::size_t row = 0; row < part.rows; ++row) {
      for (std::size_t column = 0; column < part.columns; ++column) {
        if (!std::isfinite(part(row, column))) {
          throw DataError(fmt::format("{}: row {} has {} in {}", label, first + row + 1,
                                      part(row, column), names[column]));
        }
      }
    }
  };
  check(block.x, schema().feature_names());
  check(block.y, schema().targets);
  check(block.weights, {"the weights"});
}

}  // namespace isograd::cli
