#include "runtime/parallel.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <limits>
#include <mutex>
#include <utility>

#include "runtime/arena.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/scratch.hpp"

namespace isograd::runtime {
namespace {

// The indices that one thread starts on. Each has a cache line to itself.
struct alignas(64) Stretch {
  std::atomic<std::size_t> next;
  std::size_t end;
};

class FirstFailure {
 public:
  bool precedes(std::size_t index) const { return index_.load(std::memory_order_relaxed) < index; }

  void record(std::size_t index) {
    const std::lock_guard lock(mutex_);
    if (!precedes(index)) {
      index_ = index;
      exception_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (exception_) {
      std::rethrow_exception(exception_);
    }
  }

 private:
  std::atomic<std::size_t> index_{std::numeric_limits<std::size_t>::max()};
  std::exception_ptr exception_;
  std::mutex mutex_;
};

void drain(Stretch& stretch, FunctionRef<void(std::size_t)> body, FirstFailure& failure) {
  while (stretch.next.load(std::memory_order_relaxed) < stretch.end) {
    const std::size_t index = stretch.next.fetch_add(1, std::memory_order_relaxed);
    if (index >= stretch.end || failure.precedes(index)) {
      return;
    }
    try {
      body(index);
    } catch (...) {
      failure.record(index);
    }
  }
}

}  // namespace

void parallel_for(const Engine& engine, std::size_t count, FunctionRef<void(std::size_t)> body) {
  const std::size_t threads = std::min(engine.threads(), count);
  tbb::task_arena* const arena = threads > 1 ? engine.arena().get_task_arena() : nullptr;
  if (arena == nullptr) {
    const FloatMode mode;
    for (std::size_t index = 0; index < count; ++index) {
      body(index);
    }
    return;
  }

  const Scratch scratch(threads * sizeof(Stretch));
  auto* stretches = scratch.as<Stretch>();
  for (std::size_t thread = 0; thread < threads; ++thread) {
    new (stretches + thread) Stretch{count * thread / threads, count * (thread + 1) / threads};
  }
  FirstFailure failure;
  const auto work = [&](std::size_t thread) {
    const FloatMode mode;
    for (std::size_t turn = 0; turn < threads; ++turn) {
      drain(stretches[(thread + turn) % threads], body, failure);
    }
  };
  arena->execute([&] {
    // Isolated twice over: cancelling the caller's own tasks must not drop part of a sum, and a
    // waiting thread must not pick up an outer task while it holds this one's locks.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(std::size_t{0}, threads, work, tbb::static_partitioner(), context);
    });
  });
  failure.rethrow();
}

struct Background::State {
  explicit State(Engine owner) : engine(std::move(owner)) {}

  Engine engine;
  // Null until the first job, and when the engine has no workers.
  tbb::task_arena* arena = nullptr;
  tbb::task_group_context context{tbb::task_group_context::isolated};
  tbb::task_group group{context};
  std::function<void()> pending_job;
  std::exception_ptr exception;

  void run_pending_job() {
    try {
      const FloatMode mode;
      std::exchange(pending_job, nullptr)();
    } catch (...) {
      exception = std::current_exception();
    }
  }

  void join() {
    if (arena != nullptr) {
      arena->execute([&] { group.wait(); });
    } else if (pending_job) {
      run_pending_job();
    }
  }
};

Background::Background(const Engine& engine) : state_(std::make_unique<State>(engine)) {}

Background::~Background() {
  state_->join();
}

void Background::start(std::function<void()> job) {
  State& state = *state_;
  state.pending_job = std::move(job);
  state.arena = state.engine.arena().get_task_arena();
  if (state.arena != nullptr) {
    state.arena->execute([&] { state.group.run([&state] { state.run_pending_job(); }); });
  }
}

void Background::wait() {
  state_->join();
  if (state_->exception) {
    std::rethrow_exception(std::exchange(state_->exception, nullptr));
  }
}

}  // namespace isograd::runtime
