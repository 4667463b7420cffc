#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <isograd/buffer.hpp>
#include <isograd/dataset.hpp>

#include "data/pass.hpp"
#include "data/views.hpp"
#include "runtime/parallel.hpp"

namespace isograd::data {

// The rows of each step of a stochastic run. Rows in memory are read in place. Others come a
// window of many batches at a time, and the next window is fetched while this one is in use. A row
// shuffle of memory is bound by one core's cache misses, so another core fetches every other
// window.
class Batches {
 public:
  Batches(const Engine& engine, const Source& source, std::size_t batch_size, Shuffle shuffle,
          std::uint64_t seed);

  std::size_t batch_size() const { return batch_size_; }
  std::uint64_t steps_per_epoch() const { return steps_per_epoch_; }

  struct Rows {
    const Source& source;
    Selection selection;
  };

  // The rows of one or more whole steps, at most `steps`, from `step` on. They stay valid until
  // the next call. With a batch size of 1, the selection has no order.
  Rows at(std::uint64_t step, std::size_t steps = 1);

 private:
  struct Place {
    std::uint64_t epoch = 0;
    std::size_t position = 0;
    bool operator==(const Place&) const = default;
  };

  struct Window {
    std::optional<Place> start;
    std::vector<std::uint64_t> index;
    Buffer buffer;
    kernels::Rows rows{};
  };

  std::optional<RowOrder> order_of(std::uint64_t epoch) const;
  std::size_t window_size(const Place& start) const;
  void fill_index(Window& window, const Place& start, std::size_t ahead) const;
  void fetch(Window& window, const Place& start) const;
  bool is_fetched(const Place& start) const;
  Rows fetched_rows(const Place& start, std::size_t offset, std::size_t count);

  const Engine& engine_;
  const Source& source_;
  std::size_t batch_size_;
  Shuffle shuffle_;
  std::uint64_t seed_;
  std::uint64_t steps_per_epoch_;
  bool in_place_;
  std::optional<CopiedSource> copied_;
  std::size_t window_rows_;

  std::uint64_t epoch_ = 0;
  std::optional<RowOrder> order_;
  Window in_place_window_;
  // The fetched window that is in use, and the next.
  std::array<Window, 2> windows_;
  std::optional<MemorySource> fetched_;
  // Last, so that it is joined before the windows go.
  runtime::Background background_;
};

}  // namespace isograd::data
