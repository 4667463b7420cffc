#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace isograd {

/// The code that does the arithmetic. All give the same bits; `reference` is plain scalar loops.
enum class Isa { reference, avx2, avx512, neon };

/// "reference", "avx2", "avx512" or "neon".
std::string_view name(Isa isa);

/// What this CPU can run, from the reference to the fastest.
std::vector<Isa> available_isas();

/// The number of cores that this process may run on, up to its cgroup CPU quota (rounded up).
std::size_t available_cores();

/// The most threads that an engine accepts.
inline constexpr std::size_t max_threads = 4096;

struct EngineOptions {
  /// By default, available_cores(). More than the cores take turns, unless a ThreadAllowance lives.
  /// Under a process or address space limit, fewer may run.
  std::optional<std::size_t> threads = {};
  /// By default, the fastest. One that the CPU lacks is an ArgumentError.
  std::optional<Isa> isa = {};
};

/// Threads and an instruction set; neither affects any result. One engine may be used from several
/// threads at once and from inside oneTBB tasks. Copies share their threads.
class Engine {
 public:
  Engine();
  explicit Engine(const EngineOptions& options);

  std::size_t threads() const { return threads_; }
  Isa isa() const { return isa_; }

  /// For isograd's own use.
  struct Arena;
  Arena& arena() const { return *arena_; }

 private:
  std::size_t threads_;
  Isa isa_;
  std::shared_ptr<Arena> arena_;
};

/// While it lives, engines that are made may start up to `threads` threads even on fewer cores.
/// This raises a oneTBB limit for the whole process, so isograd never makes one itself.
class ThreadAllowance {
 public:
  explicit ThreadAllowance(std::size_t threads);

 private:
  std::shared_ptr<void> control_;
};

}  // namespace isograd
