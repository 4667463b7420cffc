#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <string>

#include <isograd/engine.hpp>
#include <isograd/error.hpp>

#include "runtime/arena.hpp"
#include "runtime/resource_limits.hpp"

namespace isograd {
namespace {

std::size_t get_affinity_core_count() {
  return static_cast<std::size_t>(tbb::info::default_concurrency());
}

std::size_t checked_threads(std::size_t threads) {
  if (threads == 0 || threads > max_threads) {
    throw ArgumentError("threads must be from 1 to " + std::to_string(max_threads) + ", not " +
                        std::to_string(threads));
  }
  return threads;
}

Isa checked_isa(std::optional<Isa> wanted) {
  const std::vector<Isa> available = available_isas();
  if (!wanted) {
    return available.back();
  }
  if (std::find(available.begin(), available.end(), *wanted) == available.end()) {
    std::string message = "this CPU cannot run " + std::string(name(*wanted)) + "; it has";
    for (const Isa isa : available) {
      message += (isa == available.front() ? " " : ", ") + std::string(name(isa));
    }
    throw ArgumentError(message);
  }
  return *wanted;
}

}  // namespace

std::size_t available_cores() {
  return std::min<std::uint64_t>(get_affinity_core_count(), runtime::get_cpu_quota());
}

Engine::Engine() : Engine(EngineOptions{}) {}

Engine::Engine(const EngineOptions& options)
    : threads_(checked_threads(options.threads ? *options.threads : available_cores())),
      isa_(checked_isa(options.isa)),
      arena_(std::make_shared<Arena>(threads_)) {}

ThreadAllowance::ThreadAllowance(std::size_t threads)
    : control_(std::make_shared<tbb::global_control>(
          tbb::global_control::max_allowed_parallelism,
          std::max(checked_threads(threads), get_affinity_core_count()))) {}

}  // namespace isograd
