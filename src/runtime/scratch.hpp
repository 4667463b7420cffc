#pragma once

#include <cstddef>

#include <isograd/buffer.hpp>

namespace isograd::runtime {

// Uninitialised working memory, borrowed from a stack that each thread keeps between calls, so
// that a repeated call allocates nothing. It must be a local variable: release is in reverse order.
class Scratch {
 public:
  explicit Scratch(std::size_t bytes);
  ~Scratch();

  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  template <class T>
  T* as() const {
    return static_cast<T*>(memory_);
  }

 private:
  struct Stack;
  Stack& stack_;
  void* memory_;
};

}  // namespace isograd::runtime
