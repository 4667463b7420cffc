#include "cli/engine_options.hpp"

#include <algorithm>

#include "runtime/arena_pool.hpp"
#include "runtime/parallel.hpp"
#include "runtime/resource_limits.hpp"

namespace isograd::cli {

Reader<std::optional<Isa>> isa_choice() {
  std::vector<std::pair<std::string, std::optional<Isa>>> choices{{"auto", std::nullopt}};
  for (const Isa isa : {Isa::reference, Isa::avx2, Isa::avx512, Isa::neon}) {
    choices.emplace_back(name(isa), isa);
  }
  return choice(std::move(choices));
}

Reader<std::uint64_t> thread_count() {
  return count(1, max_threads);
}

void EngineChoice::declare(Options& options) {
  options.group("Speed (never changes a result)");
  options.add("--threads", options_.threads, thread_count(),
              "Threads; by default, one for each core within the CPU quota");
  options.add("--isa", options_.isa, isa_choice(), "Instruction set; by default, the fastest");
}

Engine EngineChoice::make(std::size_t default_threads) {
  if (options_.threads && *options_.threads > available_cores()) {
    allowance_.emplace(*options_.threads);
  }
  std::size_t threads = options_.threads.value_or(default_threads);
  if (runtime::get_free_address_space() != runtime::unlimited) {
    // Buffers are sized by Engine::threads(), so start the workers now to find how many fit.
    runtime::parallel_for(Engine({.threads = threads}), threads, [](std::size_t) {});
    threads = std::min(threads, runtime::get_reduced_thread_count().value_or(threads));
  }
  return Engine({.threads = threads, .isa = options_.isa});
}

}  // namespace isograd::cli
