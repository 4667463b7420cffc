#include "runtime/thread_probe.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <thread>
#include <vector>

namespace isograd::runtime {
namespace {

// Not a std::thread, which has no stack size, and whose call of free() reserves a malloc arena.
struct ProbeThread {
  // Locked until all threads have been created.
  std::shared_mutex* exit_mutex = nullptr;
  pthread_t handle = {};
  pid_t id = 0;
};

void* run_probe_thread(void* argument) {
  auto& thread = *static_cast<ProbeThread*>(argument);
  thread.id = gettid();
  const std::shared_lock lock(*thread.exit_mutex);
  return nullptr;
}

}  // namespace

std::size_t count_creatable_threads(std::size_t max_count, std::size_t stack_bytes) {
  std::shared_mutex exit_mutex;
  std::unique_lock lock(exit_mutex);
  std::vector<ProbeThread> threads(max_count, {&exit_mutex});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  std::size_t count = 0;
  while (count < max_count && pthread_create(&threads[count].handle, &attributes, run_probe_thread,
                                             &threads[count]) == 0) {
    ++count;
  }
  pthread_attr_destroy(&attributes);
  lock.unlock();
  for (const ProbeThread& thread : std::span(threads).first(count)) {
    pthread_join(thread.handle, nullptr);
    // pthread_join returns before the kernel has released the thread.
    while (tgkill(getpid(), thread.id, 0) == 0) {
      std::this_thread::yield();
    }
  }
  return count;
}

}  // namespace isograd::runtime
