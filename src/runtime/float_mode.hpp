#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#elif !defined(__aarch64__)
#include <cfenv>
#endif

namespace isograd::runtime {

// Holds the thread in IEEE 754's default mode (round to nearest, subnormals kept, no traps) and
// then restores the caller's. Every entry point and every task makes one, since a program linked
// with -ffast-math, or an arena made under it, flushes subnormals to zero.
class FloatMode {
 public:
  FloatMode() : saved_(read()) {
    if (differs()) {
      write(standard);
    }
  }

  ~FloatMode() {
    if (differs()) {
      write(saved_);
    }
  }

  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

 private:
#if defined(__x86_64__)
  using Word = std::uint32_t;
  static constexpr Word standard = 0x1f80;
  static constexpr Word status_flags = 0x3f;
  static Word read() { return _mm_getcsr(); }
  static void write(Word word) { asm volatile("ldmxcsr %0" : : "m"(word) : "memory"); }
#elif defined(__aarch64__)
  using Word = std::uint64_t;
  static constexpr Word standard = 0;
  static constexpr Word status_flags = 0;
  static Word read() {
    Word word = 0;
    asm volatile("mrs %0, fpcr" : "=r"(word));
    return word;
  }
  static void write(Word word) { asm volatile("msr fpcr, %0" : : "r"(word) : "memory"); }
#else
  using Word = int;
  static constexpr Word standard = FE_TONEAREST;
  static constexpr Word status_flags = 0;
  static Word read() { return std::fegetround(); }
  static void write(Word word) { std::fesetround(word); }
#endif

  bool differs() const { return (saved_ & ~status_flags) != standard; }

  Word saved_;
};

}  // namespace isograd::runtime
