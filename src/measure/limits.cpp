#include "measure/limits.hpp"

#include <algorithm>
#include <atomic>

#include "measure/loops_of.hpp"
#include "measure/timing.hpp"
#include "runtime/parallel.hpp"

namespace isograd::measure {
namespace {

constexpr std::size_t cache_line = 64;

// The reference is no instruction set, so its limits are those of the whole processor.
const Loops& widest_loops(const Engine& engine) {
  return loops_of(engine.isa() == Isa::reference ? available_isas().back() : engine.isa());
}

template <Scalar T>
Bytes extent(const MatrixView<T>& matrix) {
  if (matrix.rows == 0 || matrix.columns == 0) {
    return {};
  }
  return std::as_bytes(std::span(matrix.data, &matrix(matrix.rows - 1, matrix.columns - 1) + 1));
}

Bytes whole_lines(Bytes region) {
  const std::size_t skipped =
      std::min(region.size(), -reinterpret_cast<std::uintptr_t>(region.data()) % cache_line);
  return region.subspan(skipped, (region.size() - skipped) / cache_line * cache_line);
}

}  // namespace

template <Scalar T>
std::vector<Bytes> memory_of(const DatasetView<T>& data) {
  const Bytes x = extent(data.x);
  const Bytes y = extent(data.y);
  const std::less<const std::byte*> before;
  const std::byte* x_end = x.data() + x.size();
  const std::byte* y_end = y.data() + y.size();
  if (before(x.data(), y_end) && before(y.data(), x_end)) {
    return {Bytes(std::min(x.data(), y.data(), before), std::max(x_end, y_end, before))};
  }
  return {x, y};
}

template std::vector<Bytes> memory_of(const DatasetView<double>&);
template std::vector<Bytes> memory_of(const DatasetView<float>&);

ReadProbe::ReadProbe(const Engine& engine, const std::vector<Bytes>& regions)
    : engine_(engine), loops_(widest_loops(engine)) {
  for (const Bytes region : regions) {
    regions_.push_back(whole_lines(region));
    bytes_ += regions_.back().size();
  }
  // Threads cannot repay waking for a few pages, and always do once past the first caches.
  const bool may_share = engine.threads() > 1 && bytes_ >= (std::size_t{32} << 10);
  const bool must_share = may_share && bytes_ >= (std::size_t{16} << 20);
  std::vector<Way> ways;
  for (const ReadPattern pattern :
       {ReadPattern{false, 0}, {true, 0}, {false, 4096}, {true, 1024}}) {
    if (may_share) {
      ways.push_back({pattern, true});
    }
    if (!must_share) {
      ways.push_back({pattern, false});
    }
  }
  std::vector<Task> trials;
  trials.reserve(ways.size());
  for (const Way& way : ways) {
    trials.emplace_back([this, way] { read(way); });
  }
  const std::vector<Timing> timings = interleave(trials, {.repeats = 3, .sample_seconds = 2e-4});
  const auto faster = [](const Timing& a, const Timing& b) { return a.median < b.median; };
  way_ = ways[std::min_element(timings.begin(), timings.end(), faster) - timings.begin()];
}

std::uint64_t ReadProbe::read_part(std::size_t part, std::size_t parts, ReadPattern pattern) const {
  std::uint64_t word = 0;
  for (const Bytes region : regions_) {
    const std::size_t lines = region.size() / cache_line;
    const std::size_t first = lines * part / parts;
    word ^= loops_.read(region.data() + first * cache_line, lines * (part + 1) / parts - first,
                        pattern);
  }
  return word;
}

std::uint64_t ReadProbe::read(const Way& way) const {
  if (!way.threaded) {
    return read_part(0, 1, way.pattern);
  }
  // Parts of a few megabytes let a fast thread help a slow one.
  const std::size_t threads = engine_.threads();
  const std::size_t parts = threads * std::max<std::size_t>(1, (bytes_ >> 22) / threads);
  std::atomic<std::uint64_t> word = 0;
  runtime::parallel_for(engine_, parts, [&](std::size_t part) {
    word.fetch_xor(read_part(part, parts, way.pattern), std::memory_order_relaxed);
  });
  return word;
}

double run_multiply_adds(const Engine& engine, bool single_precision) {
  const Loops& loops = widest_loops(engine);
  const auto multiply_add = single_precision ? loops.f32.multiply_add : loops.f64.multiply_add;
  constexpr std::size_t rounds = 20'000;
  const std::size_t parts = 32 * engine.threads();
  std::atomic<double> each = 0;
  runtime::parallel_for(engine, parts, [&](std::size_t) {
    each.store(multiply_add(rounds), std::memory_order_relaxed);
  });
  return each * static_cast<double>(parts);
}

}  // namespace isograd::measure
