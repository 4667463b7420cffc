#pragma once

#include <cstddef>

// The constants of the order of operations (docs/arithmetic.md). Changing one changes users' bits.
namespace isograd::contract {

// Sums over rows are taken leaf by leaf, and the leaves combine in a binary tree, in double.
inline constexpr std::size_t leaf_rows = 256;

// Term i of a sum goes to partial sum i mod lanes, and the partial sums are folded in halves.
template <class T>
inline constexpr std::size_t lanes = 64 / sizeof(T);

}  // namespace isograd::contract
