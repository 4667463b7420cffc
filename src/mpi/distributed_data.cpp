#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <isograd/error.hpp>
#include <isograd/mpi.hpp>

#include "data/source.hpp"
#include "kernels/lookahead.hpp"
#include "mpi/group.hpp"
#include "mpi/partition.hpp"
#include "mpi/shared_tree.hpp"
#include "runtime/scratch.hpp"

namespace isograd::mpi {
namespace {

// What a rank tells the others about its rows.
struct Holding {
  Shape shape;
  bool is_float;
  RowRange share;

  std::string columns() const {
    return std::to_string(shape.features) + " features, " + std::to_string(shape.targets) +
           " targets and " + (shape.weighted ? "" : "no ") + "weights in " +
           (is_float ? "float" : "double");
  }
};

// The columns, which all ranks that have rows must agree on, with the rows of all the shares.
Holding combined(const std::vector<Holding>& holdings) {
  const auto has_rows = [](const Holding& holding) { return holding.shape.rows != 0; };
  const auto model = std::find_if(holdings.begin(), holdings.end(), has_rows);
  Holding whole = model != holdings.end() ? *model : holdings.front();
  whole.shape.rows = 0;
  for (std::size_t rank = 0; rank < holdings.size(); ++rank) {
    if (has_rows(holdings[rank]) && holdings[rank].columns() != whole.columns()) {
      throw ArgumentError("rank " + std::to_string(rank) + " has " + holdings[rank].columns() +
                          ", but rank " + std::to_string(model - holdings.begin()) + " has " +
                          whole.columns());
    }
    whole.shape.rows += holdings[rank].share.count;
  }
  return whole;
}

Partition partition_of(const std::vector<Holding>& holdings) {
  std::vector<std::size_t> starts{0};
  for (const Holding& holding : holdings) {
    starts.push_back(starts.back() + holding.share.count);
  }
  return Partition(std::move(starts));
}

// Copies rows to a row-major table.
void copy_rows(const Engine& engine, const data::Source& source, RowRange range, std::byte* table) {
  if (range.count == 0) {
    return;
  }
  const runtime::Scratch buffer(source.fetch_bytes(range.count));
  const kernels::Rows rows = source.fetch(engine, {range.first, range.count}, buffer.as<void>());
  const auto bytes = static_cast<std::ptrdiff_t>(source.value_bytes());
  for (std::size_t row = 0; row < rows.count; ++row) {
    for (const kernels::Matrix& matrix : {rows.x, rows.y, rows.weights}) {
      std::ptrdiff_t offset = kernels::row_number(rows, row) * matrix.row_stride;
      for (std::size_t left = matrix.columns; left > 0; --left, offset += matrix.column_stride) {
        std::memcpy(table, static_cast<const std::byte*>(matrix.data) + offset * bytes, bytes);
        table += bytes;
      }
    }
  }
}

}  // namespace

struct DistributedData::State {
  class Source;

  State(Ranks all, const Data& rows, const std::vector<Holding>& holdings)
      : ranks(std::move(all)),
        local(rows),
        whole(combined(holdings)),
        partition(partition_of(holdings)),
        own(partition.rows_of(ranks.rank())),
        straddling(partition.straddling_leaf(ranks.rank())),
        local_first(holdings[ranks.rank()].share.first),
        tree(ranks.group(), partition) {}

  // This rank holds all of `rows` or, if they are the whole dataset, its share of them.
  static std::shared_ptr<const State> make(const Engine& engine, const Ranks& ranks,
                                           const Data& rows, bool is_whole);

  void exchange_straddling_rows(const Engine& engine, const data::Source& source);

  // The caller's number for a row of the dataset.
  std::size_t local_row(std::size_t row) const { return row - own.first + local_first; }

  Ranks ranks;
  Data local;
  Holding whole;
  Partition partition;
  RowRange own;
  RowRange straddling;
  std::size_t local_first;
  std::vector<std::byte> straddling_table;
  SharedTree tree;
};

// It has the shape of the whole dataset, and serves the leaves that this rank owns.
class DistributedData::State::Source final : public data::Source {
 public:
  Source(const State& state, const data::Source& local)
      : data::Source(state.whole.shape, state.whole.is_float), state_(state), local_(local) {}

  std::size_t fetch_bytes(std::size_t rows) const override { return local_.fetch_bytes(rows); }
  std::size_t fetch_leaves() const override { return local_.fetch_leaves(); }
  const data::Distribution* distribution() const override { return &state_.tree; }

  kernels::Rows fetch(const Engine& engine, const data::RowSet& rows, void* buffer) const override {
    const RowRange& apart = state_.straddling;
    const std::size_t end = rows.first + rows.count;
    if (rows.index == nullptr && rows.first >= state_.own.first && end <= apart.first) {
      return local_.fetch(engine,
                          {state_.local_row(rows.first), rows.count, nullptr,
                           std::min(rows.ahead, apart.first - end)},
                          buffer);
    }
    if (rows.index == nullptr && rows.first == apart.first && rows.count <= apart.count) {
      return table_rows(state_.straddling_table.data(), rows.count, shape().columns(), 1);
    }
    throw ArgumentError("this reads rows that another rank holds, so it cannot run across ranks");
  }

 private:
  const State& state_;
  const data::Source& local_;
};

std::shared_ptr<const DistributedData::State> DistributedData::State::make(const Engine& engine,
                                                                           const Ranks& ranks,
                                                                           const Data& rows,
                                                                           bool is_whole) {
  std::shared_ptr<State> state;
  Group& group = ranks.group();
  group.together([&] {
    data::with_source(rows, [&](const data::Source& source) {
      const std::size_t count = source.shape().rows;
      const std::vector<Holding> holdings = group.gather(Holding{
          source.shape(), source.is_float(), is_whole ? ranks.share(count) : RowRange{0, count}});
      if (is_whole && count != holdings.front().shape.rows) {
        throw DataError("rank " + std::to_string(ranks.rank()) + " sees " + std::to_string(count) +
                        " rows, but rank 0 sees " + std::to_string(holdings.front().shape.rows));
      }
      state = std::make_shared<State>(ranks, rows, holdings);
      state->exchange_straddling_rows(engine, source);
    });
  });
  return state;
}

void DistributedData::State::exchange_straddling_rows(const Engine& engine,
                                                      const data::Source& source) {
  Group& group = ranks.group();
  const std::size_t row_bytes = source.row_bytes();
  const RowRange lent = partition.lent_by(group.rank());
  std::vector<std::byte> lent_table(lent.count * row_bytes);
  copy_rows(engine, source, {local_row(lent.first), lent.count}, lent_table.data());
  std::size_t filled = own.first + own.count - straddling.first;
  straddling_table.resize(straddling.count * row_bytes);
  copy_rows(engine, source, {local_row(straddling.first), filled}, straddling_table.data());
  group.prepare_sends(1, lent_table.size());

  group.meet(whole.shape.rows);
  if (lent.count != 0) {
    group.start_send(lent_table, partition.owner(lent.first / contract::leaf_rows));
  }
  for (std::size_t rank = group.rank() + 1; filled < straddling.count; ++rank) {
    const std::size_t count = partition.lent_by(rank).count;
    group.receive(std::span(straddling_table).subspan(filled * row_bytes, count * row_bytes), rank);
    filled += count;
  }
  group.finish_sends();
}

DistributedData::DistributedData(std::shared_ptr<const State> state) : state_(std::move(state)) {}

DistributedData::DistributedData(const Engine& engine, const Ranks& ranks, const Data& local_rows)
    : state_(State::make(engine, ranks, local_rows, false)) {}

DistributedData DistributedData::from_whole(const Engine& engine, const Ranks& ranks,
                                            const Data& all_rows) {
  return DistributedData(State::make(engine, ranks, all_rows, true));
}

const Ranks& DistributedData::ranks() const {
  return state_->ranks;
}

Shape DistributedData::shape() const {
  return state_->whole.shape;
}

RowRange DistributedData::local_range() const {
  return state_->own;
}

void DistributedData::together(const std::function<void(const Data&)>& work) const {
  ranks().group().together([&] {
    data::with_source(state_->local, [&](const data::Source& local) {
      const State::Source source(*state_, local);
      work(Data(source));
    });
  });
}

}  // namespace isograd::mpi
