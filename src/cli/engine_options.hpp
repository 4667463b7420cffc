#pragma once

#include <optional>

#include <isograd/engine.hpp>

#include "cli/options.hpp"

namespace isograd::cli {

// An instruction set by name; "auto" is none.
Reader<std::optional<Isa>> isa_choice();
Reader<std::uint64_t> thread_count();

// --threads and --isa.
class EngineChoice {
 public:
  void declare(Options& options);

  // The engine has all the threads that were asked for, even on fewer cores, while this lives,
  // unless a resource limit reduces them.
  Engine make(std::size_t default_threads = available_cores());

 private:
  EngineOptions options_;
  std::optional<ThreadAllowance> allowance_;
};

}  // namespace isograd::cli
