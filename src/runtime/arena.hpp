#pragma once

#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>

#include <isograd/engine.hpp>

namespace isograd {

struct Engine::Arena {
 public:
  // `thread_count` is clamped to oneTBB's current process-wide limit.
  explicit Arena(std::size_t thread_count);

  // Null if the engine has no worker threads. The first call starts them (see arena_pool.hpp), so
  // an engine that only runs small work creates none.
  tbb::task_arena* get_task_arena();

 private:
  std::size_t thread_count_;
  std::mutex mutex_;
  std::atomic<bool> acquired_;
  std::shared_ptr<tbb::task_arena> task_arena_;
};

}  // namespace isograd
