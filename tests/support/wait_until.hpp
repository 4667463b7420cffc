#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace isograd::test {

// Polls `condition`. False if it has not held within a timeout that only a failure reaches.
inline bool wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace isograd::test
