#include "runtime/isa.hpp"

namespace isograd {

std::string_view name(Isa isa) {
  switch (isa) {
    case Isa::avx2:
      return "avx2";
    case Isa::avx512:
      return "avx512";
    case Isa::neon:
      return "neon";
    case Isa::reference:
      break;
  }
  return "reference";
}

std::vector<Isa> available_isas() {
  std::vector<Isa> isas{Isa::reference};
#if defined(__x86_64__)
  // Unlike xsimd's detection, the compiler's also asks whether the system saves the registers.
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    isas.push_back(Isa::avx2);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl")) {
      isas.push_back(Isa::avx512);
    }
  }
#elif defined(__aarch64__)
  isas.push_back(Isa::neon);
#endif
  return isas;
}

const kernels::Table& runtime::kernels_of(const Engine& engine) {
#if defined(__x86_64__)
  if (engine.isa() == Isa::avx512) {
    return kernels::avx512_table;
  }
  if (engine.isa() == Isa::avx2) {
    return kernels::avx2_table;
  }
#elif defined(__aarch64__)
  if (engine.isa() == Isa::neon) {
    return kernels::neon_table;
  }
#endif
  return kernels::reference_table;
}

}  // namespace isograd
