#pragma once

#include <cstddef>
#include <optional>

#include <isograd/mpi.hpp>

#include "runtime/function_ref.hpp"

namespace isograd::mpi {

// The first few of some ranks. Its calls are collective over all of them, inside their `together`.
class Crew {
 public:
  Crew(Ranks all, std::size_t size);

  // Runs `work` on the members, as by Ranks::together. Meanwhile the others sleep: a rank that
  // waits in MPI spins, and would take a core from those that are being timed.
  void run(runtime::FunctionRef<void(const Ranks&)> work) const;

 private:
  void sleep() const;
  void wake_others() const;

  Ranks all_;
  std::size_t size_;
  std::optional<Ranks> members_;
};

}  // namespace isograd::mpi
