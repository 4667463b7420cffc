#include "data/batches.hpp"

#include <algorithm>
#include <utility>

#include "kernels/contract.hpp"
#include "kernels/lookahead.hpp"

namespace isograd::data {
namespace {

// Row numbers for a few thousand rows stay in cache; fetched rows must repay a thread's wake-up.
constexpr std::size_t index_window_rows = 4096;
constexpr std::size_t fetched_window_bytes = std::size_t{4} << 20;

// Copied rows should still be in the last-level cache when they are used, and the data should not.
constexpr std::size_t copied_window_bytes = std::size_t{2} << 20;
constexpr std::size_t least_copied_bytes = std::size_t{32} << 20;

}  // namespace

Batches::Batches(const Engine& engine, const Source& source, std::size_t batch_size,
                 Shuffle shuffle, std::uint64_t seed)
    : engine_(engine),
      source_(source),
      batch_size_(std::min(batch_size, source.shape().rows)),
      shuffle_(shuffle),
      seed_(seed),
      steps_per_epoch_((source.shape().rows + batch_size_ - 1) / batch_size_),
      in_place_(source.fetch_bytes(1) == 0),
      order_(order_of(0)),
      background_(engine) {
  const auto rows_in = [&](std::size_t bytes) {
    return std::max<std::size_t>(1, bytes / (source.row_bytes() + 16));
  };
  const bool scattered = shuffle == Shuffle::rows || shuffle == Shuffle::replacement;
  const bool one_thread_a_batch = batch_size_ <= contract::leaf_rows;
  // Except on Intel, SGD on rows of middling length waits for its own arithmetic, not for memory.
  const bool waits_for_memory = batch_size_ > 1 || source.row_bytes() < 64 ||
                                source.row_bytes() > 2048 || kernels::is_intel();
  std::size_t most = in_place_ ? index_window_rows : rows_in(fetched_window_bytes);
  if (in_place_ && scattered && one_thread_a_batch && waits_for_memory && engine.threads() > 1 &&
      source.shape().rows * source.row_bytes() >= least_copied_bytes &&
      batch_size_ <= rows_in(fetched_window_bytes)) {
    copied_.emplace(source);
    most = std::max(batch_size_, rows_in(copied_window_bytes));
  }
  // A batch larger than a window, or one that processes share, is a pass of its own.
  window_rows_ = source.distribution() != nullptr ? 0 : most / batch_size_ * batch_size_;
}

std::optional<RowOrder> Batches::order_of(std::uint64_t epoch) const {
  const Shape& shape = source_.shape();
  const std::uint64_t key = hash(hash(seed_, 0), epoch);
  switch (shuffle_) {
    case Shuffle::rows:
      return RowOrder::shuffled(shape.rows, 1, key);
    case Shuffle::blocks:
      return RowOrder::shuffled(shape.rows, shuffle_block_rows(shape.rows, shape.features), key);
    case Shuffle::replacement:
      return RowOrder::with_replacement(shape.rows, key);
    case Shuffle::none:
      break;
  }
  return std::nullopt;
}

std::size_t Batches::window_size(const Place& start) const {
  return std::min(window_rows_, source_.shape().rows - start.position);
}

void Batches::fill_index(Window& window, const Place& start, std::size_t ahead) const {
  if (const std::optional<RowOrder> order = order_of(start.epoch)) {
    window.index.resize(std::min(window_rows_ + ahead, source_.shape().rows - start.position));
    order->fill(engine_, start.position, window.index.size(), window.index.data());
  }
}

void Batches::fetch(Window& window, const Place& start) const {
  window.start.reset();
  fill_index(window, start, 0);
  const std::size_t count = window_size(start);
  const Source& source = copied_ ? *copied_ : source_;
  if (window.buffer.bytes() < source.fetch_bytes(count)) {
    window.buffer = Buffer(source.fetch_bytes(count));
  }
  const std::uint64_t* index = window.index.empty() ? nullptr : window.index.data();
  window.rows = source.fetch(engine_, {start.position, count, index}, window.buffer.as<void>());
  window.start = start;
}

bool Batches::is_fetched(const Place& start) const {
  return !in_place_ || (copied_ && start.position / window_rows_ % 2 == 1);
}

Batches::Rows Batches::fetched_rows(const Place& start, std::size_t offset, std::size_t count) {
  Window& current = windows_[0];
  if (current.start != start) {
    background_.wait();
    std::swap(current, windows_[1]);
    if (current.start != start) {
      fetch(current, start);
    }
    fetched_.emplace(source_, current.rows);
    Place next = start;
    do {
      next.position += window_rows_;
      next = next.position < source_.shape().rows ? next : Place{next.epoch + 1, 0};
    } while (!is_fetched(next));
    background_.start([this, next] { fetch(windows_[1], next); });
  }
  const std::uint64_t* index =
      current.rows.index != nullptr ? current.rows.index + offset : nullptr;
  const std::size_t first = (index != nullptr ? 0 : current.rows.first) + offset;
  return {fetched_.value(), {{first, count, index, current.rows.count - offset - count}}};
}

Batches::Rows Batches::at(std::uint64_t step, std::size_t steps) {
  const std::size_t rows = source_.shape().rows;
  const std::uint64_t epoch = step / steps_per_epoch_;
  const std::size_t position = step % steps_per_epoch_ * batch_size_;
  std::size_t count = std::min(steps * batch_size_, rows - position);
  if (epoch != epoch_) {
    epoch_ = epoch;
    order_ = order_of(epoch);
  }
  if (window_rows_ == 0 || (in_place_ && !order_)) {
    return {source_,
            {{position, count, nullptr, rows - position - count}, order_ ? &*order_ : nullptr}};
  }

  const Place start{epoch, position / window_rows_ * window_rows_};
  const std::size_t offset = position - start.position;
  count = std::min(count, window_size(start) - offset);
  if (is_fetched(start)) {
    return fetched_rows(start, offset, count);
  }
  Window& window = in_place_window_;
  if (window.start != start) {
    fill_index(window, start, contract::leaf_rows);
    window.start = start;
  }
  const std::size_t block = order_.value().block_rows();
  const std::size_t run = block - position % block;
  if (block > 1 && run >= batch_size_) {
    count = std::min(count, run / batch_size_ * batch_size_);
    return {source_, {{window.index[offset], count, nullptr, run - count}}};
  }
  return {source_, {{0, count, &window.index[offset], window.index.size() - offset - count}}};
}

}  // namespace isograd::data
