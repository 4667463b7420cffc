#pragma once

#include "kernels/simd.hpp"
#include "kernels/workspace.hpp"

// The contract's fold in halves: sum i meets sum i + lanes/2, then i + lanes/4, and so on.
namespace isograd::kernels {
namespace {

// Folds the sums get(0) to get(Count - 1), of which only the first `used` can be other than zero.
template <std::size_t Count, std::size_t First = 0, std::size_t Step = 1, class Get>
[[gnu::always_inline]] inline auto fold_halves(std::size_t used, const Get& get) {
  if constexpr (Step >= Count) {
    return get(Constant<First>{});
  } else {
    auto sum = fold_halves<Count, First, 2 * Step>(used, get);
    if (First + Step < used) {
      sum += fold_halves<Count, First + Step, 2 * Step>(used, get);
    }
    return sum;
  }
}

// Sums that are folded side by side.
template <class T, std::size_t Count>
struct Block {
  Vector<T> at[Count];

  Block() {
    ISOGRAD_UNROLL (index, Count) {
      at[index] = zero<T>();
    }
  }

  void operator+=(const Block& other) {
    ISOGRAD_UNROLL (index, Count) {
      at[index] += other.at[index];
    }
  }
};

// As fold_halves, for blocks that fill the registers: one loop makes the partial sums in the order
// that they meet, and those that must wait do so in memory.
template <class T, std::size_t Count, class PartialSum>
Block<T, Count> fold_blocks(std::size_t used, const PartialSum& partial_sum) {
  static constexpr std::size_t reversed[16] = {0, 8, 4, 12, 2, 10, 6, 14,
                                               1, 9, 5, 13, 3, 11, 7, 15};
  std::size_t turns = 1;
  while (turns < smaller(used, lanes<T>)) {
    turns *= 2;
  }
  Vector<T> waiting[4][Count];
  for (std::size_t turn = 0;; ++turn) {
    Block<T, Count> sums = partial_sum(reversed[turn] * turns / 16);
    std::size_t level = 0;
    for (; (turn >> level & 1) != 0; ++level) {
      ISOGRAD_UNROLL (index, Count) {
        sums.at[index] += waiting[level][index];
      }
    }
    if (turn + 1 == turns) {
      return sums;
    }
    ISOGRAD_UNROLL (index, Count) {
      waiting[level][index] = sums.at[index];
    }
  }
}

// The lanes of one sum.
template <class T>
struct Lanes {
  Vector<T> part[parts<T>];

  // The folds that cross vectors.
  Vector<T> as_one_vector() const {
    return fold_halves<parts<T>>(parts<T>, [&](auto index) { return part[index]; });
  }
};

// Count sums that start at zero. An array of a class with a constructor would be filled by a loop,
// which keeps it out of the registers.
template <class T, std::size_t Count>
struct Sums {
  Lanes<T> lanes[Count];

  Sums() {
    ISOGRAD_UNROLL (index, Count * parts<T>) {
      lanes[index / parts<T>].part[index % parts<T>] = zero<T>();
    }
  }

  Lanes<T>& operator[](std::size_t index) { return lanes[index]; }
};

template <std::size_t Distance, std::size_t Width>
struct Stay {
  constexpr std::size_t operator()(std::size_t lane) const {
    return (lane & Distance) == 0 ? lane : Width + lane;
  }
};

template <std::size_t Distance, std::size_t Width>
struct Cross {
  constexpr std::size_t operator()(std::size_t lane) const {
    return (lane & Distance) == 0 ? lane + Distance : Width + lane - Distance;
  }
};

template <std::size_t Distance>
struct Partner {
  constexpr std::size_t operator()(std::size_t lane) const { return lane ^ Distance; }
};

// One fold of two vectors at once: a's sums land in the lanes whose Distance bit is clear.
template <std::size_t Distance, class T>
Vector<T> fold_pair(Vector<T> a, Vector<T> b) {
  return shuffle<Stay<Distance, width<T>>>(a, b) + shuffle<Cross<Distance, width<T>>>(a, b);
}

// Lane k of the result is the folded sum of vectors[k], for k below Count.
template <std::size_t Count, std::size_t First = 0, std::size_t Distance = 1, class T>
[[gnu::always_inline]] inline Vector<T> fold_across(const Vector<T>* vectors) {
  if constexpr (Distance == width<T>) {
    return vectors[First];
  } else {
    const Vector<T> left = fold_across<Count, First, 2 * Distance>(vectors);
    if constexpr (First + Distance < Count) {
      return fold_pair<Distance>(left, fold_across<Count, First + Distance, 2 * Distance>(vectors));
    } else {
      return fold_pair<Distance>(left, left);
    }
  }
}

// The folded sums of Count sets of lanes.
template <class T, std::size_t Count>
struct Folded {
  alignas(64) T sum[round_up(Count, width<T>)];

  [[gnu::flatten]] explicit Folded(const Lanes<T>* sums) {
    Vector<T> vectors[Count];
    ISOGRAD_UNROLL (index, Count) {
      vectors[index] = sums[index].as_one_vector();
    }
    unrolled<round_up(Count, width<T>) / width<T>>([&](auto group) {
      constexpr std::size_t first = group * width<T>;
      fold_across<Count - first>(vectors + first).store_aligned(sum + first);
    });
  }
};

}  // namespace
}  // namespace isograd::kernels
