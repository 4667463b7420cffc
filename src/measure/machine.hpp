#pragma once

#include <cstddef>
#include <string>

#include <isograd/engine.hpp>

namespace isograd::measure {

// What a reader of timings needs to know about where they were taken.
struct Machine {
  std::string processor;
  // Those that this process may use.
  std::size_t cores = 0;
  std::size_t memory_bytes = 0;
  // The fastest.
  Isa isa = Isa::reference;
  std::string system;
  std::string compiler;
  std::string build_type;
  std::string version;

  // All of it, in one line.
  std::string summary() const;
};

Machine this_machine();

}  // namespace isograd::measure
