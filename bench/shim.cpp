#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <new>
#include <string>

#include "contestant.hpp"
#include "measure/machine.hpp"
#include "measure/timing.hpp"

// The C functions through which compare/native.py runs every C++ contestant.

using isograd::bench::Contestant;
using isograd::bench::Job;

namespace {

std::atomic<std::size_t> allocations = 0;
std::string last_error;

// No exception may cross into Python. A failure gives zero, and a message in shim_error().
template <class Body>
auto guarded(Body body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception& error) {
    last_error = error.what();
    return {};
  }
}

}  // namespace

// Replaced for this module alone, which holds all of isograd, to count its allocations.
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  allocations.fetch_add(1, std::memory_order_relaxed);
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(static_cast<std::size_t>(alignment), sizeof(void*)),
                     std::max<std::size_t>(bytes, 1)) != 0) {
    throw std::bad_alloc();
  }
  return memory;
}

void* operator new(std::size_t bytes) {
  return operator new(bytes, std::align_val_t{alignof(std::max_align_t)});
}

#pragma GCC visibility push(default)
extern "C" {

Contestant* shim_enter(Contestant* (*enter)(const Job&), const Job* job) {
  return guarded([&] { return enter(*job); });
}

// The seconds that one call takes.
double shim_time(const Contestant* contestant, double* answer, std::size_t calls) {
  return guarded(
      [&] { return isograd::measure::seconds_of([&] { (*contestant)(answer); }, calls); });
}

void shim_release(const Contestant* contestant) {
  delete contestant;
}

const char* shim_error() {
  return last_error.c_str();
}

std::size_t shim_allocations() {
  return allocations;
}

const char* shim_machine() {
  static const std::string summary = isograd::measure::this_machine().summary();
  return summary.c_str();
}

const char* shim_fastest_isa() {
  static const std::string isa(name(isograd::available_isas().back()));
  return isa.c_str();
}
}
#pragma GCC visibility pop
