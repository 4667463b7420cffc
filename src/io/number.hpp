#pragma once

#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include <isograd/dataset.hpp>

#include "io/cell.hpp"

namespace isograd::io {

// Reads a finite number, correctly rounded, and returns its end; or null. `*end` must be readable.
template <Scalar T>
[[gnu::noinline]] const char* scan_number(const char* next, const char* end, char decimal,
                                          T& value) {
  const bool negative = *next == '-';
  next += negative || *next == '+';
  if (next >= end || (!is_digit(*next) && *next != decimal)) {
    return nullptr;
  }
  T magnitude = std::numeric_limits<T>::infinity();
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  next = fast_float::from_chars_advanced(next, end, magnitude, options).ptr;
  value = negative ? -magnitude : magnitude;
  return magnitude <= std::numeric_limits<T>::max() ? next : nullptr;
}

// Eight characters at a time, the first in the lowest byte, with '0' to '9' turned into 0 to 9.
namespace word {

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

template <class T>
inline constexpr auto powers_of_ten = [] {
  std::array<T, 20> powers{1};
  for (std::size_t index = 1; index < powers.size(); ++index) {
    powers[index] = powers[index - 1] * 10;
  }
  return powers;
}();

inline std::uint64_t load(const char* text) {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, text, sizeof bytes);
  if constexpr (std::endian::native == std::endian::big) {
    bytes = std::byteswap(bytes);
  }
  return bytes ^ '0' * each_byte;
}

// The top bit of each byte that is no digit. Exact up to the first byte outside ASCII.
inline std::uint64_t non_digits(std::uint64_t bytes) {
  return ((bytes + 0x76 * each_byte) | bytes) & 0x80 * each_byte;
}

// The index of the first marked byte, or 8.
inline unsigned first(std::uint64_t marks) {
  return static_cast<unsigned>(std::countr_zero(marks)) / 8;
}

// The number that the first 1 to 8 bytes spell: digits join in twos, fours and eights.
inline std::uint64_t value(std::uint64_t bytes, unsigned count) {
  bytes <<= 64 - 8 * count;
  bytes = (bytes * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
  bytes = (bytes * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
  return bytes * (1 + (std::uint64_t{10000} << 32)) >> 32;
}

}  // namespace word

// As scan_number(), for text whose `*end` is no part of a number, with nine readable bytes after.
// Most of that function's time goes to branches on each digit and on the sign, so here the digits
// of the usual spellings are gathered a word at a time, and fast_float only rounds them.
template <Scalar T>
[[gnu::always_inline]] inline const char* scan_padded_number(const char* text, const char* end,
                                                             char decimal, T& value) {
  using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  const bool negative = *text == '-';
  const auto finish = [&](T magnitude) {
    value =
        std::bit_cast<T>(std::bit_cast<Bits>(magnitude) | Bits{negative} << (8 * sizeof(T) - 1));
  };
  const char* next = text + negative;
  // The next cell waits for this one's length, so the marks do not wait for the sign.
  const std::uint64_t from_first = word::non_digits(word::load(text));
  const std::uint64_t from_second = word::non_digits(word::load(text + 1));
  const std::uint64_t marks = from_first ^ ((from_first ^ from_second) & -std::uint64_t{negative});
  std::uint64_t bytes = word::load(next);
  if (marks == 0 || (marks & 0x80) != 0) [[unlikely]] {
    return scan_number(text, end, decimal, value);
  }
  const unsigned whole = word::first(marks);
  unsigned length = whole;
  unsigned places = 0;
  if (next[whole] == decimal) {
    // The whole digits move up one byte, over the mark.
    const std::uint64_t others = marks & (marks - 1);
    const std::uint64_t through_mark = marks ^ (marks - 1);
    bytes = (bytes << 8 & through_mark) | (bytes & ~through_mark);
    length = word::first(others);
    places = length - whole - 1;
  }
  std::uint64_t digits = word::value(bytes, length);
  next += length;
  if (!is_digit(*next) && (*next | 0x20) != 'e') [[likely]] {
    // Up to seven digits: both terms are exact even in float, so the quotient is rounded once.
    finish(static_cast<T>(static_cast<std::int32_t>(digits)) / word::powers_of_ten<T>[places]);
    return next;
  }

  std::int64_t exponent = -std::int64_t{places};
  for (int turn = 0; turn < 2 && is_digit(*next); ++turn) {
    bytes = word::load(next);
    length = word::first(word::non_digits(bytes));
    if (digits >= word::powers_of_ten<std::uint64_t>[19 - length]) {
      break;
    }
    digits = digits * word::powers_of_ten<std::uint64_t>[length] + word::value(bytes, length);
    exponent -= length;
    next += length;
  }
  if ((*next | 0x20) == 'e' && ((next[1] - '+') & ~2) == 0 && is_digit(next[2]) &&
      is_digit(next[3])) {
    // As printf writes it. The signs lie on either side of the comma.
    exponent += (',' - next[1]) * (10 * (next[2] - '0') + next[3] - '0');
    next += 4;
  } else if ((*next | 0x20) == 'e') {
    return scan_number(text, end, decimal, value);
  }
  using Format = fast_float::binary_format<T>;
  const auto rounded = fast_float::compute_float<Format>(exponent, digits);
  if (is_digit(*next) || rounded.power2 < 0 || rounded.power2 == Format::infinite_power()) {
    return scan_number(text, end, decimal, value);
  }
  T magnitude = 0;
  fast_float::to_float(false, rounded, magnitude);
  finish(magnitude);
  return next;
}

}  // namespace isograd::io
