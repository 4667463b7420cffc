#include "io/chunks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <isograd/io/reader.hpp>

#include "io/record.hpp"
#include "io/system.hpp"
#include "runtime/parallel.hpp"

namespace isograd::io {
namespace {

constexpr int most_guesses = 64;

// A worker and the text that it reads. Text is copied with pread: a mapping would be no faster,
// would count as the process's memory, and would crash on a file that is cut short.
class Slot {
 public:
  Slot(const InputFile& file, const TextRange& range, std::unique_ptr<ChunkWorker> worker)
      : file_(file), range_(range), worker_(std::move(worker)) {}

  // Parses the records that start in [begin, stop), where one is known or guessed to start at or
  // after `begin`. A failure is left for settle() to find again.
  void guess(std::uint64_t begin, std::uint64_t stop, bool known) {
    stop_ = stop;
    parsed_from_.reset();
    load(known ? begin : begin - 1, stop);
    std::uint64_t start = known ? begin : line_after(begin - 1);
    for (int attempt = 0; attempt < most_guesses && start < stop; ++attempt) {
      try {
        parse_from(start, 2 * range_.chunk_bytes());
        return;
      } catch (const Fault& fault) {
        start = line_after(offset_of(fault.where));
      }
    }
  }

  // Commits the records from `start`, the true start of one, and returns where they end.
  std::uint64_t settle(std::uint64_t start) {
    if (start >= stop_) {
      return start;
    }
    if (parsed_from_ != start) {
      try {
        load(start, stop_);
        parse_from(start, range_.end);
      } catch (const Fault& fault) {
        throw TextError(file_, offset_of(fault.where), fault.message);
      }
    }
    worker_->commit(static_cast<double>(parsed_to_ - range_.begin) /
                    static_cast<double>(range_.end - range_.begin));
    committed_ = true;
    return parsed_to_;
  }

  void deliver() {
    if (std::exchange(committed_, false)) {
      worker_->deliver();
    }
  }

  std::uint64_t stop() const { return stop_; }

 private:
  std::uint64_t offset_of(const char* where) const { return offset_ + (where - text_.data()); }

  // The start of the next line in the loaded text, or `stop_` if it has none.
  std::uint64_t line_after(std::uint64_t offset) const {
    if (offset - offset_ >= lines_bytes_) {
      return stop_;
    }
    return offset_of(past_line_end(find_line_end(text_.data() + (offset - offset_))));
  }

  // Loads [begin, stop) and most likely the rest of its last line.
  void load(std::uint64_t begin, std::uint64_t stop) {
    const std::size_t slack =
        range_.line_bytes + range_.line_bytes / 8 + range_.chunk_bytes() / 128;
    offset_ = begin;
    loaded_bytes_ = std::min(stop + slack, range_.end) - begin;
    text_.resize(std::max(text_.size(), loaded_bytes_ + 1 + text_padding));
    file_.read(begin, loaded_bytes_, text_.data());
    if (reaches_end()) {
      text_[loaded_bytes_] = '\n';
      text_[loaded_bytes_ + 1] = '\0';
      lines_bytes_ = loaded_bytes_ + 1;
      return;
    }
    // A final '\r' may be half of a line end.
    lines_bytes_ = loaded_bytes_ - (text_[loaded_bytes_ - 1] == '\r');
    while (lines_bytes_ > 0 && !is_line_end(text_[lines_bytes_ - 1])) {
      --lines_bytes_;
    }
  }

  bool reaches_end() const { return offset_ + loaded_bytes_ == range_.end; }

  // Gives up, leaving `parsed_from_` empty, at a record longer than `patience`.
  void parse_from(std::uint64_t start, std::uint64_t patience) {
    parsed_from_.reset();
    worker_->clear();
    std::uint64_t next = start;
    while (true) {
      const char* text = text_.data();
      const std::size_t stop = std::min<std::uint64_t>(stop_ - offset_, lines_bytes_);
      next = offset_of(worker_->parse({text + (next - offset_), text + stop, text + lines_bytes_}));
      if (next >= stop_ || worker_->full()) {
        break;
      }
      if (reaches_end()) {
        throw Fault{text + (next - offset_),
                    ": a quotation mark is opened and never closed; if it is an ordinary "
                    "character, give --quotes no"};
      }
      const std::size_t record_bytes = offset_ + loaded_bytes_ - next;
      if (record_bytes > patience) {
        return;
      }
      if (patience == range_.end) {
        require_short_line(file_, next, record_bytes);
      }
      load(next, std::max(stop_, next + std::min(2 * record_bytes, max_line_bytes) + 2));
    }
    parsed_from_ = start;
    parsed_to_ = std::min(next, range_.end);
  }

  const InputFile& file_;
  const TextRange& range_;
  std::unique_ptr<ChunkWorker> worker_;
  std::vector<char> text_;
  std::uint64_t offset_ = 0;
  std::size_t loaded_bytes_ = 0;
  std::size_t lines_bytes_ = 0;
  std::uint64_t stop_ = 0;
  std::optional<std::uint64_t> parsed_from_;
  std::uint64_t parsed_to_ = 0;
  bool committed_ = false;
};

}  // namespace

void scan_chunks(const Engine& engine, const InputFile& file, const TextRange& range,
                 runtime::FunctionRef<std::unique_ptr<ChunkWorker>()> make_worker) {
  std::size_t chunk_bytes = range.chunk_bytes();
  const std::size_t chunks = (range.end - range.begin + chunk_bytes - 1) / chunk_bytes;
  // Several chunks a thread even out a wave, while the slots stay a small share of the table.
  const std::size_t threads = engine.threads();
  const std::size_t per_thread =
      std::clamp<std::size_t>(std::min<std::size_t>(chunks / 32, 64) / threads, 1, 8);
  std::vector<Slot> slots;
  while (slots.size() < std::min(chunks, threads * per_thread)) {
    slots.emplace_back(file, range, make_worker());
  }

  for (std::uint64_t position = range.begin; position < range.end;) {
    const std::uint64_t wave = position;
    runtime::parallel_for(engine, slots.size(), [&](std::size_t index) {
      slots[index].deliver();
      const std::uint64_t begin = wave + index * chunk_bytes;
      if (begin < range.end) {
        slots[index].guess(begin, std::min(begin + chunk_bytes, range.end), index == 0);
      }
    });
    chunk_bytes = std::min(range.chunk_bytes(), chunk_bytes + chunk_bytes / 8 + 1);
    for (Slot& slot : slots) {
      const std::uint64_t start = std::exchange(position, slot.settle(position));
      if (position < slot.stop()) {
        // The worker is full, as with sparse rows: go on from here in smaller chunks.
        chunk_bytes = (position - start) / 2 + 1;
        break;
      }
    }
  }
  runtime::parallel_for(engine, slots.size(), [&](std::size_t index) { slots[index].deliver(); });
}

void require_short_line(const InputFile& file, std::uint64_t offset, std::size_t bytes) {
  if (bytes > max_line_bytes) {
    throw DataError(fmt::format(
        "{}: the line is longer than the limit of {}, or a quotation mark is not closed",
        file.place(offset), describe_bytes(max_line_bytes)));
  }
}

}  // namespace isograd::io
