#pragma once

#include <isograd/engine.hpp>

#include "measure/loops.hpp"

namespace isograd::measure {

// NEON is part of its architecture's baseline.
inline const Loops& loops_of([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::avx512) {
    return avx512_loops;
  }
  if (isa == Isa::avx2) {
    return avx2_loops;
  }
#endif
  return baseline_loops;
}

}  // namespace isograd::measure
