#include "runtime/scratch.hpp"

#include <vector>

namespace isograd::runtime {

struct Scratch::Stack {
  std::vector<Buffer> buffers;
  std::size_t used = 0;

  static Stack& of_this_thread() {
    thread_local Stack stack;
    return stack;
  }
};

Scratch::Scratch(std::size_t bytes) : stack_(Stack::of_this_thread()) {
  if (stack_.used == stack_.buffers.size()) {
    stack_.buffers.emplace_back();
  }
  Buffer& buffer = stack_.buffers[stack_.used];
  if (buffer.bytes() < bytes) {
    buffer = Buffer(bytes);
  }
  memory_ = buffer.as<void>();
  ++stack_.used;
}

Scratch::~Scratch() {
  // One very wide call should not pin its memory for the life of the thread.
  constexpr std::size_t most_kept = std::size_t{16} << 20;
  Buffer& buffer = stack_.buffers[--stack_.used];
  if (buffer.bytes() > most_kept) {
    buffer = Buffer();
  }
}

}  // namespace isograd::runtime
