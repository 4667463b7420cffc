#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include <isograd/engine.hpp>

#include "runtime/function_ref.hpp"

namespace isograd::runtime {

// Calls body(0) to body(count - 1) on the engine's threads, in the standard floating-point mode.
// Each thread starts on its own stretch of indices, the same one every time, so that it finds its
// data in its own cache and memory node; then it helps the others. If bodies throw, the caller gets
// the exception of the lowest index, as a serial loop would give.
void parallel_for(const Engine& engine, std::size_t count, FunctionRef<void(std::size_t)> body);

// One job that runs on another of the engine's threads, or in wait() when there is none.
class Background {
 public:
  explicit Background(const Engine& engine);
  // Waits, and drops the job's exception.
  ~Background();

  // The previous job must have been waited for.
  void start(std::function<void()> job);
  // Rethrows what the job threw.
  void wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace isograd::runtime
