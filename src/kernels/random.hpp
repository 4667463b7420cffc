#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/lookahead.hpp"
#include "kernels/workspace.hpp"

// Counter-based randomness. No value depends on another, so these are plain loops that the
// reference shares and that the compiler vectorises for the others.
namespace isograd::kernels {
namespace {

struct Words {
  std::uint32_t a;
  std::uint32_t b;
  std::uint32_t c;
  std::uint32_t d;
};

[[gnu::always_inline]] inline void mix(std::uint32_t& sum, std::uint32_t& other, unsigned bits) {
  sum += other;
  other = ((other << bits) | (other >> (32 - bits))) ^ sum;
}

// Threefry-4x32 with 13 rounds (Salmon, Moraes, Dror and Shaw, 2011). It needs no wide multiply,
// which vectors lack.
[[gnu::always_inline]] inline Words threefry(Words counter, std::uint64_t seed) {
  constexpr unsigned rotations[8][2] = {{10, 26}, {11, 21}, {13, 27}, {23, 5},
                                        {6, 20},  {17, 11}, {25, 10}, {18, 20}};
  const auto low = static_cast<std::uint32_t>(seed);
  const auto high = static_cast<std::uint32_t>(seed >> 32);
  const std::uint32_t key[5] = {low, high, 0, 0, 0x1BD11BDA ^ low ^ high};
  Words x = counter;
#pragma GCC unroll 13
  for (unsigned round = 0; round < 13; ++round) {
    if (round % 4 == 0) {
      const unsigned turn = round / 4;
      x.a += key[turn % 5];
      x.b += key[(turn + 1) % 5];
      x.c += key[(turn + 2) % 5];
      x.d += key[(turn + 3) % 5] + turn;
    }
    mix(x.a, round % 2 == 0 ? x.b : x.d, rotations[round % 8][0]);
    mix(x.c, round % 2 == 0 ? x.d : x.b, rotations[round % 8][1]);
  }
  return x;
}

// −2·ln(u) for u = (bits + 1)/2³² at 31 bits, from ln(m) = 2·atanh((m − 1)/(m + 1)).
[[gnu::always_inline]] inline float squared_radius(std::uint32_t bits) {
  const float u = static_cast<float>(static_cast<std::int32_t>(bits >> 1)) + 0.5F;
  // Splits u into 2^exponent·m with m from √½ to √2.
  const auto pattern = __builtin_bit_cast(std::int32_t, u);
  const std::int32_t exponent = (pattern - 0x3F3504F3) >> 23;
  const auto m = __builtin_bit_cast(float, pattern - exponent * (1 << 23));
  const float s = (m - 1) / (m + 1);
  const float q = s * s;
  const float series = 4 + q * (4.0F / 3 + q * (4.0F / 5 + q * (4.0F / 7)));
  return static_cast<float>(31 - exponent) * 1.38629436F - s * series;
}

// Box and Muller's two standard normals. The angle lies within ±45°, where short series suffice,
// and two more bits turn it to any quadrant.
[[gnu::always_inline]] inline void normal_pair(std::uint32_t radius_bits, std::uint32_t angle_bits,
                                               float& first, float& second) {
  const auto magnitude =
      __builtin_bit_cast(std::uint32_t, __builtin_sqrtf(squared_radius(radius_bits)));
  const auto radius = __builtin_bit_cast(float, magnitude ^ (angle_bits << 31));
  const float t =
      static_cast<float>(static_cast<std::int32_t>(angle_bits)) * (0.785398163F * 0x1p-31F);
  const float q = t * t;
  const float sine = t + t * q * (-1.0F / 6 + q * (1.0F / 120 + q * (-1.0F / 5040)));
  const float cosine = 1 + q * (-0.5F + q * (1.0F / 24 + q * (-1.0F / 720 + q * (1.0F / 40320))));
  // GCC does not vectorise the same choice made with a mask.
  const bool exchange = (angle_bits & 2) != 0;
  first = radius * (exchange ? sine : cosine);
  second = radius * (exchange ? cosine : sine);
}

struct RowNormals {
  alignas(64) std::uint32_t low[contract::leaf_rows];
  alignas(64) std::uint32_t high[contract::leaf_rows];
  alignas(64) std::uint32_t bits[4][contract::leaf_rows];
  alignas(64) float values[4][contract::leaf_rows];

  // Normals 4·group to 4·group + 3 of each row. Two short loops overlap better than one long one.
  void draw(std::uint64_t seed, std::size_t count, std::uint32_t group) {
    for (std::size_t row = 0; row < count; ++row) {
      const Words words = threefry({low[row], high[row], group, 0}, seed);
      bits[0][row] = words.a;
      bits[1][row] = words.b;
      bits[2][row] = words.c;
      bits[3][row] = words.d;
    }
    for (std::size_t row = 0; row < count; ++row) {
      normal_pair(bits[0][row], bits[1][row], values[0][row], values[1][row]);
      normal_pair(bits[2][row], bits[3][row], values[2][row], values[3][row]);
    }
  }
};

template <class T>
void synthesize(const Recipe& given, const Rows& rows, void* tile, std::size_t stride) {
  const Recipe recipe = given;
  const std::size_t count = rows.count;
  RowNormals normals;
  for (std::size_t row = 0; row < count; ++row) {
    const auto number = static_cast<std::uint64_t>(row_number(rows, row));
    normals.low[row] = static_cast<std::uint32_t>(number);
    normals.high[row] = static_cast<std::uint32_t>(number >> 32);
  }
  // A row's first two normals are its noise and the part that its features share.
  normals.draw(recipe.seed, count, 0);
  alignas(64) double targets[contract::leaf_rows];
  alignas(64) double common[contract::leaf_rows];
  for (std::size_t row = 0; row < count; ++row) {
    targets[row] = recipe.intercept + recipe.noise * normals.values[0][row];
    common[row] = recipe.offset + recipe.shared * normals.values[1][row];
  }
  for (std::size_t feature = 0; feature < recipe.features; ++feature) {
    const std::size_t normal = feature + 2;
    if (normal % 4 == 0) {
      normals.draw(recipe.seed, count, static_cast<std::uint32_t>(normal / 4));
    }
    const float* own = normals.values[normal % 4];
    const double weight = recipe.weights[feature];
    T* __restrict column = static_cast<T*>(tile) + feature * stride;
    for (std::size_t row = 0; row < count; ++row) {
      column[row] = static_cast<T>(common[row] + recipe.own * own[row]);
      targets[row] += weight * column[row];
    }
  }
  T* column = static_cast<T*>(tile) + recipe.features * stride;
  for (std::size_t row = 0; row < count; ++row) {
    column[row] = static_cast<T>(targets[row]);
  }
}

// A round function whose high bits depend on every bit of the value and the key.
[[gnu::always_inline]] inline std::uint32_t scramble(std::uint32_t value, std::uint32_t key) {
  const std::uint32_t product = (value ^ key) * 0x9E3779B1U;
  return (product ^ (product >> 15)) * 0x85EBCA6BU;
}

[[gnu::always_inline]] inline void feistel_round(const Permutation& permutation, std::size_t round,
                                                 std::uint32_t& high, std::uint32_t& low) {
  const std::uint32_t shift = scramble(low, permutation.keys[2 * round]) >> 16;
  const std::uint32_t sum = high + ((shift * permutation.high_count) >> 16);
  const std::uint32_t wrapped = sum - permutation.high_count;
  high = sum < wrapped ? sum : wrapped;
  low ^= scramble(high, permutation.keys[2 * round + 1]) >> (32 - permutation.low_bits);
}

inline void permute(const Permutation& given, std::uint64_t first, std::size_t count,
                    std::uint64_t* index) {
  constexpr std::size_t block = 256;
  const Permutation permutation = given;
  const std::uint64_t low_mask = (std::uint64_t{1} << permutation.low_bits) - 1;
  for (std::size_t done = 0; done < count; done += block) {
    const std::size_t size = smaller(block, count - done);
    std::uint64_t* __restrict numbers = index + done;
    alignas(64) std::uint32_t high[block];
    alignas(64) std::uint32_t low[block];
    for (std::size_t at = 0; at < size; ++at) {
      high[at] = static_cast<std::uint32_t>((first + done + at) >> permutation.low_bits);
      low[at] = static_cast<std::uint32_t>((first + done + at) & low_mask);
    }
    // Round by round over the block, since one number's rounds are a long chain of multiplies.
    for (std::size_t round = 0; round < permutation_rounds; ++round) {
      for (std::size_t at = 0; at < size; ++at) {
        feistel_round(permutation, round, high[at], low[at]);
      }
    }
    std::uint64_t largest = 0;
    for (std::size_t at = 0; at < size; ++at) {
      numbers[at] = std::uint64_t{high[at]} << permutation.low_bits | low[at];
      largest = numbers[at] > largest ? numbers[at] : largest;
    }
    for (std::size_t at = 0; largest >= permutation.size && at < size; ++at) {
      while (numbers[at] >= permutation.size) {
        for (std::size_t round = 0; round < permutation_rounds; ++round) {
          feistel_round(permutation, round, high[at], low[at]);
        }
        numbers[at] = std::uint64_t{high[at]} << permutation.low_bits | low[at];
      }
    }
  }
}

}  // namespace
}  // namespace isograd::kernels
