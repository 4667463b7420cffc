#pragma once

#include "kernels/fold.hpp"
#include "kernels/lookahead.hpp"

// The product of a leaf with a panel, whose rows are a vector or two long. The leaf's values are
// broadcast one by one, so any layout is read in place and no sum crosses a vector.
namespace isograd::kernels {
namespace {

// A leaf as its rows, or as its columns: value k of line i is start[i·across + k·along].
template <class T>
struct Lines {
  const T* start;
  std::ptrdiff_t across;
  std::ptrdiff_t along;
  std::size_t count;
  std::size_t length;

  Lines transposed() const { return {start, along, across, length, count}; }
};

// The lines that share each load of the panel. Adjacent lines use up a cache line in each step;
// others fill the registers with several lanes instead, and so have fewer sums to set aside.
inline constexpr std::size_t lines_apart = one_part ? 6 : 3;
template <std::size_t Vectors>
inline constexpr std::size_t lines_adjacent = (one_part ? 16 : 12) / Vectors;

// The lane sums of Count lines, from `start` on, times the panel.
template <std::size_t Count, std::size_t Vectors, bool Adjacent, class T>
Block<T, Count * Vectors> lane_products(const Lines<T>& lines, const T* start, const T* panel,
                                        Lookahead& lookahead) {
  using Products = Block<T, Count * Vectors>;
  constexpr std::size_t together = Adjacent ? 1 : 4 / Vectors;
  constexpr std::size_t sweeps = lanes<T> / together;
  const std::ptrdiff_t across = Adjacent ? 1 : lines.across;
  // The lanes that are `sweeps` apart from `lane` on, which are the first to meet in the fold.
  const auto sweep = [&](std::size_t lane) {
    Products sums[together];
    const T* values = start + static_cast<std::ptrdiff_t>(lane) * lines.along;
    const T* factors = panel + lane * Vectors * width<T>;
    const auto step = [&](Products& into) {
      Vector<T> factor[Vectors];
      ISOGRAD_UNROLL (index, Vectors) {
        factor[index] = held(Vector<T>::load_aligned(factors + index * width<T>));
      }
      ISOGRAD_UNROLL (line, Count) {
        const Vector<T> z(values[static_cast<std::ptrdiff_t>(line) * across]);
        ISOGRAD_UNROLL (index, Vectors) {
          Vector<T>& sum = into.at[line * Vectors + index];
          sum = fused(z, factor[index], sum);
        }
      }
      values += static_cast<std::ptrdiff_t>(sweeps) * lines.along;
      factors += sweeps * Vectors * width<T>;
      hold(values);
    };
    for (std::size_t left = lines.length / lanes<T>; left != 0; --left) {
      ISOGRAD_UNROLL (turn, together) {
        step(sums[turn]);
      }
      lookahead.advance<1>();
    }
    ISOGRAD_UNROLL (turn, together) {
      if (lane + turn * sweeps < lines.length % lanes<T>) {
        step(sums[turn]);
      }
    }
    return fold_halves<together>(together, [&](auto turn) { return sums[turn]; });
  };
  if constexpr (Adjacent || Count == 1) {
    return fold_blocks<T, Count * Vectors>(sweeps, sweep);
  } else {
    return fold_halves<sweeps>(sweeps, sweep);
  }
}

// Takes whole blocks of Count lines from `first` on, and returns where it stopped.
template <std::size_t Count, std::size_t Vectors, bool Adjacent, class T>
[[gnu::flatten, gnu::noinline]] std::size_t multiply_blocks(const Lines<T> lines, std::size_t first,
                                                            const T* panel, T* result, bool add,
                                                            Lookahead& shared_lookahead) {
  Lookahead lookahead = shared_lookahead;
  for (; first + Count <= lines.count; first += Count) {
    auto products = lane_products<Count, Vectors, Adjacent>(
        lines, lines.start + static_cast<std::ptrdiff_t>(first) * lines.across, panel, lookahead);
    T* place = result + first * Vectors * width<T>;
    if (add) {
      ISOGRAD_UNROLL (index, Count * Vectors) {
        products.at[index] += Vector<T>::load_aligned(place + index * width<T>);
      }
    }
    ISOGRAD_UNROLL (index, Count * Vectors) {
      products.at[index].store_aligned(place + index * width<T>);
    }
  }
  shared_lookahead = lookahead;
  return first;
}

template <class T>
bool are_adjacent(const Lines<T>& lines) {
  return lines.across == 1 && lines.length > 8 * lanes<T>;
}

// About how often `multiply` advances the lookahead.
template <std::size_t Vectors, class T>
std::size_t multiply_steps(const Lines<T>& lines) {
  return lines.count * lines.length /
         (are_adjacent(lines) ? lines_adjacent<Vectors> : lines_apart * 4 / Vectors);
}

// Row i of `result` becomes, or with `add` gains, the lane sum over k of value k of line i times
// row k of the panel.
template <std::size_t Vectors, class T>
void multiply(const Lines<T>& lines, const T* panel, T* result, bool add, Lookahead& lookahead) {
  std::size_t done = 0;
  if (are_adjacent(lines)) {
    done = multiply_blocks<lines_adjacent<Vectors>, Vectors, true>(lines, 0, panel, result, add,
                                                                   lookahead);
  }
  done = multiply_blocks<lines_apart, Vectors, false>(lines, done, panel, result, add, lookahead);
  multiply_blocks<1, Vectors, false>(lines, done, panel, result, add, lookahead);
}

}  // namespace
}  // namespace isograd::kernels
