#pragma once

#include <cstddef>
#include <memory>

namespace isograd {

/// Uninitialised memory on a cache-line boundary. A large buffer asks for huge pages, which make
/// shuffled reads much faster, and is untouched, so each page lands near the thread that fills it.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t bytes);

  template <class T>
  T* as() const {
    return static_cast<T*>(memory_.get());
  }

  std::size_t bytes() const { return memory_ ? memory_.get_deleter().bytes : 0; }

 private:
  struct Release {
    std::size_t bytes;
    void operator()(void* memory) const;
  };
  std::unique_ptr<void, Release> memory_{nullptr, Release{0}};
};

}  // namespace isograd
