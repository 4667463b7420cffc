#include "mpi/program/spread_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <isograd/error.hpp>

#include "io/npy_header.hpp"
#include "io/storage.hpp"
#include "io/system.hpp"
#include "mpi/group.hpp"
#include "mpi/partition.hpp"
#include "mpi/program/shared_schema.hpp"
#include "runtime/parallel.hpp"

namespace isograd::mpi {
namespace {

using cli::LoadedData;

// Rows are copied and sent about a mebibyte at a time.
std::size_t block_rows(const Shape& shape) {
  return (std::size_t{1} << 17) / shape.columns() + 1;
}

// Rows of either type, filled from blocks of double, which hold a float exactly.
class Store {
 public:
  Store(const Shape& shape, io::Dtype dtype, std::size_t rows) : rows_(rows) {
    if (dtype == io::Dtype::f32) {
      storage_ = io::Storage<float>(shape);
    } else {
      storage_ = io::Storage<double>(shape);
    }
    std::visit([&](auto& storage) { storage.reserve(rows, 0); }, storage_);
  }

  void put(std::size_t first, std::size_t count, std::span<const double> values) const {
    if (const auto* narrow = std::get_if<io::Storage<float>>(&storage_)) {
      narrow->put(first, count, std::vector<float>(values.begin(), values.end()).data());
    } else {
      std::get<io::Storage<double>>(storage_).put(first, count, values.data());
    }
  }

  io::Table release() {
    return std::visit([&](auto& storage) { return storage.release(rows_); }, storage_);
  }

 private:
  std::size_t rows_;
  std::variant<io::Storage<double>, io::Storage<float>> storage_;
};

io::Table store_rows(const Engine& engine, const LoadedData& rows, RowRange range) {
  Store store(rows.shape(), rows.dtype(), range.count);
  const std::size_t step = block_rows(rows.shape());
  runtime::parallel_for(engine, (range.count + step - 1) / step, [&](std::size_t index) {
    cli::RowBlock block;
    const std::size_t first = index * step;
    rows.append_rows(engine, range.first + first, std::min(step, range.count - first), block);
    store.put(first, block.shape.rows, block.values);
  });
  return store.release();
}

Data data_of(const io::Table& table) {
  return table.visit([](const auto& rows) -> Data { return rows; });
}

SpreadRows read_own_rows(cli::DataChoice choice, const Engine& engine, const Ranks& ranks,
                         const cli::Team::Read& read) {
  const io::Residence residence = std::exchange(choice.reading.residence, io::Residence::stream);
  const LoadedData whole = choice.load(engine, read);
  const double memory = memory_for_rank(ranks);
  const double bytes = whole.bytes() / static_cast<double>(ranks.size());
  if (residence == io::Residence::memory && bytes > memory) {
    throw DataError(fmt::format("each rank's rows of {} take {}, and memory allows {}",
                                choice.label(), io::describe_bytes(bytes),
                                io::describe_bytes(memory)));
  }
  const double most = whole.on_disk() ? memory : std::min(memory, LoadedData::most_stored_bytes);
  const bool streams = ranks.group().any(residence == io::Residence::stream ||
                                         (residence == io::Residence::automatic && bytes > most));
  return share_rows(engine, ranks, whole, !streams);
}

// The rows that rank 0 sends to this one. `whole` is null on the others.
io::Table deal_rows(const Engine& engine, Group& group, const LoadedData* whole, const Shape& shape,
                    io::Dtype dtype) {
  Store store(shape, dtype,
              whole != nullptr ? 0 : even_share(shape.rows, group.rank(), group.size()).count);
  cli::RowBlock block;
  for (std::size_t rank = 1; rank < group.size(); ++rank) {
    const RowRange share = even_share(shape.rows, rank, group.size());
    for (std::size_t done = 0; done < share.count; done += block_rows(shape)) {
      const std::size_t count = std::min(block_rows(shape), share.count - done);
      if (whole != nullptr) {
        block.shape.rows = 0;
        whole->append_rows(engine, share.first + done, count, block);
      } else if (rank == group.rank()) {
        block.values.resize(count * shape.columns());
      }
      const auto bytes = std::as_writable_bytes(std::span(block.values));
      group.prepare_sends(1, bytes.size());
      group.meet(done);
      if (whole != nullptr) {
        group.start_send(bytes, rank);
        group.finish_sends();
      } else if (rank == group.rank()) {
        group.receive(bytes, 0);
        store.put(done, count, block.values);
      }
    }
  }
  return store.release();
}

// A table of this shape that takes no memory.
template <Scalar T>
io::Table stand_in(const Shape& shape, io::Schema schema) {
  static constexpr T zero = 0;
  const auto part = [&](std::size_t columns) { return MatrixView<T>{&zero, shape.rows, columns}; };
  return {DatasetView<T>{part(shape.features), part(shape.targets), part(shape.weighted ? 1 : 0)},
          std::move(schema)};
}

SpreadRows lead_reading(cli::DataChoice choice, const Engine& engine, const Ranks& ranks,
                        const cli::Team::Read& read) {
  choice.reading.residence = io::Residence::memory;
  const LoadedData whole = choice.load(engine, read);
  const Shape shape = ranks.group().from_first(whole.shape());
  const io::Dtype dtype = ranks.group().from_first(whole.dtype());
  shared_schema(ranks.group(), whole.schema());
  deal_rows(engine, ranks.group(), &whole, shape, dtype);

  const auto own = [&]<Scalar T>(T) -> Data {
    return std::get<DatasetView<T>>(whole.data().rows())
        .row_range(0, ranks.share(shape.rows).count);
  };
  return {whole, {}, {engine, ranks, dtype == io::Dtype::f32 ? own(0.0F) : own(0.0)}};
}

SpreadRows follow_reading(const Engine& engine, const Ranks& ranks) {
  const auto shape = ranks.group().from_first(Shape{});
  const auto dtype = ranks.group().from_first(io::Dtype{});
  const io::Schema schema = shared_schema(ranks.group(), {});
  const io::Table own = deal_rows(engine, ranks.group(), nullptr, shape, dtype);
  return {LoadedData(dtype == io::Dtype::f32 ? stand_in<float>(shape, schema)
                                             : stand_in<double>(shape, schema)),
          own,
          {engine, ranks, data_of(own)}};
}

}  // namespace

SpreadRows spread_rows(const cli::DataChoice& choice, const Engine& engine, const Ranks& ranks,
                       const cli::Team::Read& read) {
  const bool leads = ranks.rank() == 0;
  if (ranks.group().any(leads && (choice.synthetic() || io::is_npy_file(choice.argument)))) {
    return read_own_rows(choice, engine, ranks, read);
  }
  return leads ? lead_reading(choice, engine, ranks, read) : follow_reading(engine, ranks);
}

double memory_for_rank(const Ranks& ranks) {
  int neighbours = 1;
  ranks.group().on_node([&](MPI_Comm node) { check(MPI_Comm_size(node, &neighbours)); });
  return static_cast<double>(io::memory_budget()) / neighbours;
}

SpreadRows share_rows(const Engine& engine, const Ranks& ranks, const LoadedData& whole,
                      bool copies) {
  // This also makes sure that all ranks see as many rows.
  const auto in_place = DistributedData::from_whole(engine, ranks, whole.data());
  if (!copies) {
    return {whole, {}, in_place};
  }
  const io::Table own = store_rows(engine, whole, in_place.local_range());
  return {whole, own, {engine, ranks, data_of(own)}};
}

}  // namespace isograd::mpi
