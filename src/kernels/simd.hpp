#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <xsimd/xsimd.hpp>

#include "kernels/contract.hpp"

// The few vector operations that xsimd lacks, or rounds differently on different processors. This
// is the only file that knows which instruction set it is compiled for.
namespace isograd::kernels {
namespace {

#if defined(__AVX512F__)
using Architecture = xsimd::avx512bw;
#elif defined(__AVX2__)
using Architecture = xsimd::avx2;
#else
using Architecture = xsimd::neon64;
#endif

using contract::lanes;
using contract::leaf_rows;

template <class T>
using Vector = xsimd::batch<T, Architecture>;

template <class T>
inline constexpr std::size_t width = Vector<T>::size;

// The vectors that hold the contract's lanes.
template <class T>
inline constexpr std::size_t parts = lanes<T> / width<T>;

// AVX-512, which also has the registers for larger blocks of sums.
inline constexpr bool one_part = parts<double> == 1;

template <class T>
Vector<T> zero() {
  return Vector<T>(T{0});
}

// a·b + c with one rounding. xsimd::fma rounds twice on some instruction sets.
template <class T>
Vector<T> fused(Vector<T> a, Vector<T> b, Vector<T> c) {
  constexpr bool single = std::is_same_v<T, float>;
#if defined(__AVX512F__)
  if constexpr (single) {
    return _mm512_fmadd_ps(a, b, c);
  } else {
    return _mm512_fmadd_pd(a, b, c);
  }
#elif defined(__AVX2__)
  if constexpr (single) {
    return _mm256_fmadd_ps(a, b, c);
  } else {
    return _mm256_fmadd_pd(a, b, c);
  }
#else
  if constexpr (single) {
    return vfmaq_f32(c, a, b);
  } else {
    return vfmaq_f64(c, a, b);
  }
#endif
}

// Keeps a loaded value in its register. GCC would rather load it again for each use.
template <class T>
Vector<T> held(Vector<T> values) {
#if defined(__x86_64__)
  asm("" : "+v"(values.data));
#endif
  return values;
}

// Keeps a pointer that moves through unrolled code in one register. GCC would rather have one for
// each of its values, and run out.
template <class T>
void hold(const T*& pointer) {
  asm("" : "+r"(pointer));
}

// Loads and stores whole vectors.
template <class T>
struct Whole {
  Vector<T> load(const T* from) const { return Vector<T>::load_unaligned(from); }
  void store(T* to, Vector<T> values) const { values.store_unaligned(to); }
  Vector<T> keep(Vector<T> values) const { return values; }
};

// Loads and stores the first `count` elements of a vector, touching no memory past them. The other
// elements load as zero.
template <class T>
class Head {
  static constexpr bool single = std::is_same_v<T, float>;

 public:
#if defined(__AVX512F__)
  explicit Head(std::size_t count) : mask_((1U << (count < width<T> ? count : width<T>)) - 1) {}

  Vector<T> load(const T* from) const {
    if constexpr (single) {
      return _mm512_maskz_loadu_ps(static_cast<__mmask16>(mask_), from);
    } else {
      return _mm512_maskz_loadu_pd(static_cast<__mmask8>(mask_), from);
    }
  }

  void store(T* to, Vector<T> values) const {
    if constexpr (single) {
      _mm512_mask_storeu_ps(to, static_cast<__mmask16>(mask_), values);
    } else {
      _mm512_mask_storeu_pd(to, static_cast<__mmask8>(mask_), values);
    }
  }
#elif defined(__AVX2__)
  explicit Head(std::size_t count)
      : mask_(_mm256_cmpgt_epi32(
            _mm256_set1_epi32(static_cast<int>((count < 8 ? count : 8) * sizeof(T) / 4)),
            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))) {}

  Vector<T> load(const T* from) const {
    if constexpr (single) {
      return _mm256_maskload_ps(from, mask_);
    } else {
      return _mm256_maskload_pd(from, mask_);
    }
  }

  void store(T* to, Vector<T> values) const {
    if constexpr (single) {
      _mm256_maskstore_ps(to, mask_, values);
    } else {
      _mm256_maskstore_pd(to, mask_, values);
    }
  }
#else
  explicit Head(std::size_t count) : count_(count) {}

  Vector<T> load(const T* from) const {
    Vector<T> values = zero<T>();
    for (std::size_t lane = 0; lane < width<T> && lane < count_; ++lane) {
      values.data[lane] = from[lane];
    }
    return values;
  }

  void store(T* to, Vector<T> values) const {
    for (std::size_t lane = 0; lane < width<T> && lane < count_; ++lane) {
      to[lane] = values.data[lane];
    }
  }
#endif

  // `values` with the other elements zeroed.
  Vector<T> keep(Vector<T> values) const {
    static constexpr T ones[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    return xsimd::select(load(ones) == zero<T>(), zero<T>(), values);
  }

 private:
#if defined(__AVX512F__)
  unsigned mask_;
#elif defined(__AVX2__)
  __m256i mask_;
#else
  std::size_t count_;
#endif
};

// Lane k of the result is lane Pick{}(k) of a and b laid end to end.
template <class Pick, class T>
Vector<T> shuffle(Vector<T> a, Vector<T> b) {
  return [&]<std::size_t... lane>(std::index_sequence<lane...>) {
    return Vector<T>(__builtin_shufflevector(a.data, b.data, Pick{}(lane)...));
  }(std::make_index_sequence<width<T>>{});
}

// The vectors of double that hold one Vector<T>.
template <class T>
inline constexpr std::size_t halves = std::is_same_v<T, float> ? 2 : 1;

inline void widen(Vector<double> values, Vector<double>* wide) {
  wide[0] = values;
}

inline void widen(Vector<float> values, Vector<double>* wide) {
#if defined(__AVX512F__)
  wide[0] = _mm512_maskz_cvtps_pd(0xff, _mm512_maskz_extractf32x8_ps(0xff, values, 0));
  wide[1] = _mm512_maskz_cvtps_pd(0xff, _mm512_maskz_extractf32x8_ps(0xff, values, 1));
#elif defined(__AVX2__)
  wide[0] = _mm256_cvtps_pd(_mm256_castps256_ps128(values));
  wide[1] = _mm256_cvtps_pd(_mm256_extractf128_ps(values, 1));
#else
  wide[0] = vcvt_f64_f32(vget_low_f32(values));
  wide[1] = vcvt_high_f64_f32(values);
#endif
}

template <class T>
Vector<T> narrow(const Vector<double>* wide) {
  if constexpr (halves<T> == 1) {
    return wide[0];
  } else {
#if defined(__AVX512F__)
    const __m256 low = _mm512_maskz_cvtpd_ps(0xff, wide[0]);
    return _mm512_insertf32x8(_mm512_castps256_ps512(low), _mm512_maskz_cvtpd_ps(0xff, wide[1]), 1);
#elif defined(__AVX2__)
    return _mm256_set_m128(_mm256_cvtpd_ps(wide[1]), _mm256_cvtpd_ps(wide[0]));
#else
    return vcvt_high_f32_f64(vcvt_f32_f64(wide[0]), wide[1]);
#endif
  }
}

// A loop that is always unrolled. Unlike `unrolled`, it adds no lambda, and GCC keeps an array in
// registers only if no more than one lambda has captured it.
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a name to declare.
#define ISOGRAD_UNROLL(index, count) \
  _Pragma("GCC unroll 64") for (std::size_t index = 0; index != (count); ++index)
// NOLINTEND(bugprone-macro-parentheses)

template <std::size_t Value>
using Constant = std::integral_constant<std::size_t, Value>;

// Calls body(0) to body(Count - 1), each index as a Constant.
template <std::size_t Count, class Body>
void unrolled(const Body& body) {
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    (body(Constant<index>{}), ...);
  }(std::make_index_sequence<Count>{});
}

// Calls body(count) with the count as a Constant, if it is from 1 to Most.
template <std::size_t Most, class Body>
void with_constant(std::size_t count, const Body& body) {
  unrolled<Most>([&](auto index) {
    if (count == index + 1) {
      body(Constant<index + 1>{});
    }
  });
}

// Calls body(first element, part of the lanes, access) for each vector of `count` elements. If
// they are known to fill Lines cache lines, the last perhaps in part, there is no loop or branch.
template <class T, std::size_t Lines = 0, class Body>
void for_each_vector(std::size_t count, const Body& body) {
  if constexpr (Lines == 0) {
    std::size_t first = 0;
    for (; first + lanes<T> <= count; first += lanes<T>) {
      ISOGRAD_UNROLL (part, parts<T>) {
        body(first + part * width<T>, part, Whole<T>{});
      }
    }
    ISOGRAD_UNROLL (part, parts<T>) {
      const std::size_t start = first + part * width<T>;
      if (start < count) {
        body(start, part, Head<T>(count - start));
      }
    }
  } else {
    ISOGRAD_UNROLL (index, (Lines - 1) * parts<T>) {
      body(index * width<T>, index % parts<T>, Whole<T>{});
    }
    ISOGRAD_UNROLL (part, parts<T>) {
      const std::size_t start = (Lines - 1) * lanes<T> + part * width<T>;
      body(start, part, Head<T>(start < count ? count - start : 0));
    }
  }
}

}  // namespace
}  // namespace isograd::kernels
