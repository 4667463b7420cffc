#include "runtime/arena_pool.hpp"

#include <oneapi/tbb/global_control.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <stdexcept>
#include <vector>

#include "runtime/arena.hpp"
#include "runtime/resource_limits.hpp"
#include "runtime/thread_probe.hpp"

namespace isograd::runtime {
namespace {

using tbb::global_control;
using SharedArena = std::shared_ptr<tbb::task_arena>;

// The address space that glibc reserves for a thread's allocations.
constexpr std::size_t malloc_arena_bytes = std::size_t{64} << 20;
// Left for the program's other threads and its child processes.
constexpr std::size_t spare_thread_count = 4;
// Reached when oneTBB's workers are busy with the caller's own tasks.
constexpr std::chrono::milliseconds worker_start_timeout(20);

std::size_t get_max_parallelism() {
  return global_control::active_value(global_control::max_allowed_parallelism);
}

std::size_t get_worker_count(const tbb::task_arena& arena) {
  return static_cast<std::size_t>(arena.max_concurrency()) - 1;
}

// Occupies all of the arena's workers at once, so that oneTBB creates them while the result of the
// probe still holds.
void start_workers(tbb::task_arena& arena) {
  struct Barrier {
    std::mutex mutex;
    std::condition_variable opened;
    std::size_t pending_count = 0;
    std::chrono::steady_clock::time_point deadline;

    void arrive_and_wait() {
      std::unique_lock lock(mutex);
      if (--pending_count == 0) {
        opened.notify_all();
      }
      opened.wait_until(lock, deadline, [this] { return pending_count == 0; });
    }
  };
  const auto barrier = std::make_shared<Barrier>();
  barrier->pending_count = get_worker_count(arena) + 1;
  barrier->deadline = std::chrono::steady_clock::now() + worker_start_timeout;
  for (std::size_t worker = 0; worker < get_worker_count(arena); ++worker) {
    arena.enqueue([barrier] { barrier->arrive_and_wait(); });
  }
  barrier->arrive_and_wait();
}

// Arenas are reused and never destroyed, because a destroyed arena keeps its request for workers
// for an unspecified time.
class ArenaPool {
 public:
  static ArenaPool& get_instance() {
    // Never destroyed, so that engines work in static destructors.
    static ArenaPool& pool = *new ArenaPool;
    return pool;
  }

  // Returns an arena of `worker_count` workers that no engine holds. At a resource limit it returns
  // a smaller or shared arena, or null.
  SharedArena acquire(std::size_t worker_count) {
    const std::lock_guard lock(mutex_);
    const std::size_t max_worker_count = get_max_parallelism() - 1;
    worker_count = std::min(worker_count, max_worker_count);
    if (worker_count == 0) {
      return nullptr;
    }
    const auto unused = std::ranges::find_if(arenas_, [&](const SharedArena& arena) {
      return arena.use_count() == 1 && get_worker_count(*arena) == worker_count;
    });
    const std::size_t total_count = requested_count_ + (unused == arenas_.end() ? worker_count : 0);
    if (reserve_workers(std::min(total_count, max_worker_count))) {
      return unused == arenas_.end() ? create_arena(worker_count) : *unused;
    }
    const SharedArena largest = find_largest_arena(worker_count);
    const std::size_t free_count =
        std::min(worker_count, reserved_count_ - std::min(reserved_count_, requested_count_));
    return free_count > (largest ? get_worker_count(*largest) : 0) ? create_arena(free_count)
                                                                   : largest;
  }

  std::optional<std::size_t> get_reduced_thread_count() {
    const std::lock_guard lock(mutex_);
    return limit_reached_ ? std::optional(started_count_ + 1) : std::nullopt;
  }

 private:
  // Raises reserved_count_ toward `target_count`, and returns whether it got there.
  bool reserve_workers(std::size_t target_count) {
    if (target_count <= reserved_count_ || limit_reached_) {
      return target_count <= reserved_count_;
    }
    const std::size_t stack_bytes = global_control::active_value(global_control::thread_stack_size);
    // Workers may take a quarter of the address space; io::memory_budget() gives the rest to data.
    const std::size_t affordable_count = std::min<std::uint64_t>(
        target_count, get_free_address_space() / 4 / (stack_bytes + malloc_arena_bytes));
    if (affordable_count > reserved_count_) {
      const std::size_t new_count = affordable_count - started_count_;
      const std::size_t probe_count = new_count + spare_thread_count;
      const std::size_t created_count = count_creatable_threads(probe_count, stack_bytes);
      // A process limit is shared with other processes, so half of what remains is left to them.
      const std::size_t granted_count =
          created_count == probe_count ? new_count : std::min(new_count, created_count / 2);
      reserved_count_ = std::max(reserved_count_, started_count_ + granted_count);
    }
    limit_reached_ = reserved_count_ < target_count;
    return !limit_reached_;
  }

  SharedArena find_largest_arena(std::size_t max_worker_count) const {
    SharedArena largest;
    for (const SharedArena& arena : arenas_) {
      if (get_worker_count(*arena) <= max_worker_count &&
          (!largest || get_worker_count(*arena) > get_worker_count(*largest))) {
        largest = arena;
      }
    }
    return largest;
  }

  SharedArena create_arena(std::size_t worker_count) {
    auto arena = std::make_shared<tbb::task_arena>(static_cast<int>(worker_count + 1));
    arena->initialize();
    arenas_.push_back(arena);
    requested_count_ += worker_count;
    if (worker_count > started_count_) {
      try {
        start_workers(*arena);
      } catch (const std::runtime_error&) {
        // Another process reached the limit since the probe. The arena is now unusable.
        arenas_.pop_back();
        limit_reached_ = true;
        return nullptr;
      }
      started_count_ = worker_count;
    }
    return arena;
  }

  std::mutex mutex_;
  std::vector<SharedArena> arenas_;
  // The sum of the worker counts of all arenas.
  std::size_t requested_count_ = 0;
  // Workers that the system was verified to allow, and those of them that are known to exist.
  std::size_t reserved_count_ = 0;
  std::size_t started_count_ = 0;
  bool limit_reached_ = false;
};

}  // namespace

std::optional<std::size_t> get_reduced_thread_count() {
  return ArenaPool::get_instance().get_reduced_thread_count();
}

}  // namespace isograd::runtime

namespace isograd {

// oneTBB prints a warning when an arena asks for more threads than the process allows.
Engine::Arena::Arena(std::size_t thread_count)
    : thread_count_(std::min(thread_count, runtime::get_max_parallelism())),
      acquired_(thread_count_ == 1) {}

tbb::task_arena* Engine::Arena::get_task_arena() {
  if (!acquired_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(mutex_);
    if (!acquired_.load(std::memory_order_relaxed)) {
      task_arena_ = runtime::ArenaPool::get_instance().acquire(thread_count_ - 1);
      acquired_.store(true, std::memory_order_release);
    }
  }
  return task_arena_.get();
}

}  // namespace isograd
