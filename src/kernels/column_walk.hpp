#pragma once

#include "kernels/copy.hpp"
#include "kernels/fold.hpp"
#include "kernels/lookahead.hpp"
#include "kernels/residuals.hpp"

// A leaf with vectors running down its columns.
namespace isograd::kernels {
namespace {

// Each half of a walk prefetches half as many lines as it reads.
template <class T, std::size_t Vectors>
inline constexpr std::size_t half_lines = (Vectors + 2 * parts<T> - 1) / (2 * parts<T>);

template <class T, class Frame>
struct ColumnLeaf {
  Columns<T> columns;
  std::size_t features;
  std::size_t rows;
  Frame frame;
  // How many bytes further down each column a strip prefetches; 0 for none.
  std::size_t lead = 0;

  // Prefetches the first or the second half of a strip's lines.
  template <std::size_t Vectors, std::size_t Half>
  void prefetch_strip(const T* column) const {
    if (lead != 0) {
      ISOGRAD_UNROLL (line, (half_lines<T, Vectors>)) {
        prefetch(column, lead + (Half * half_lines<T, Vectors> + line) * cache_line);
      }
    }
  }
};

// The vectors of a strip of rows, and how each is read in a whole strip and in a leaf's last.
inline constexpr std::size_t strip_vectors = 4;

template <class T>
struct WholeStrip {
  Whole<T> operator[](std::size_t /*index*/) const { return {}; }
};

template <class T>
struct ShortStrip {
  std::size_t rows;

  Head<T> operator[](std::size_t index) const {
    return Head<T>(rows - smaller(rows, index * width<T>));
  }
};

// Completes the residuals of Vectors vectors of rows.
template <std::size_t Vectors, class T, class Frame, class Access>
void add_column_dots(const ColumnLeaf<T, Frame>& leaf, std::size_t row, Access access,
                     const T* weights, const Residuals<T>& residuals, Lookahead& lookahead) {
  const auto partial_sum = [&](std::size_t first) {
    Block<T, Vectors> sums;
    for (std::size_t feature = first; feature < leaf.features; feature += lanes<T>) {
      const T* column = leaf.columns[feature] + row;
      const auto standardise = leaf.frame.at(Broadcast<T>{feature});
      const Vector<T> weight(weights[feature]);
      ISOGRAD_UNROLL (index, Vectors) {
        const Vector<T> z = standardise(access[index].load(column + index * width<T>));
        sums.at[index] = fused(z, weight, sums.at[index]);
      }
      leaf.template prefetch_strip<Vectors, 0>(column);
      lookahead.advance<half_lines<T, Vectors>>();
    }
    return sums;
  };
  const auto dots = [&] {
    if constexpr (Vectors == strip_vectors) {
      return fold_halves<lanes<T>>(leaf.features, partial_sum);
    } else {
      return fold_blocks<T, Vectors>(leaf.features, partial_sum);
    }
  }();
  ISOGRAD_UNROLL (index, Vectors) {
    residuals.complete(row + index * width<T>, dots.at[index], access[index]);
  }
}

template <std::size_t Vectors, class T, class Frame>
[[gnu::flatten, gnu::noinline]] void column_residuals(const ColumnLeaf<T, Frame> leaf,
                                                      const T* weights,
                                                      const Residuals<T> residuals,
                                                      Lookahead& shared_lookahead) {
  Lookahead lookahead = shared_lookahead;
  std::size_t row = 0;
  for (; row + Vectors * width<T> <= leaf.rows; row += Vectors * width<T>) {
    add_column_dots<Vectors>(leaf, row, WholeStrip<T>{}, weights, residuals, lookahead);
  }
  for (; row < leaf.rows; row += strip_vectors * width<T>) {
    add_column_dots<strip_vectors>(leaf, row, ShortStrip<T>{leaf.rows - row}, weights, residuals,
                                   lookahead);
  }
  shared_lookahead = lookahead;
}

// Sums each of Terms terms over the rows, for Features features from `first` on. Sum
// [term · Features + k] is that of feature first + k; past the last feature, it repeats that one.
template <std::size_t Terms, std::size_t Features, class T, class Frame, class Term>
[[gnu::flatten, gnu::noinline]] Folded<T, Terms * Features> column_sums(
    const ColumnLeaf<T, Frame>& leaf, std::size_t first, const Term* given_terms,
    Lookahead& shared_lookahead) {
  Lookahead lookahead = shared_lookahead;
  const Frame frame = leaf.frame;
  Term terms[Terms];
  ISOGRAD_UNROLL (term, Terms) {
    terms[term] = given_terms[term];
  }
  Broadcast<T> features[Features];
  const T* columns[Features];
  ISOGRAD_UNROLL (index, Features) {
    features[index] = {smaller(first + index, leaf.features - 1)};
    columns[index] = leaf.columns[features[index].index];
  }

  Sums<T, Terms * Features> sums;
  for_each_vector<T>(leaf.rows, [&](std::size_t row, std::size_t part, auto access) {
    decltype(terms[0].row(Consecutive<T>{})) factors[Terms];
    ISOGRAD_UNROLL (term, Terms) {
      factors[term] = terms[term].row(Consecutive<T>{row});
    }
    ISOGRAD_UNROLL (index, Features) {
      Vector<T> z = frame.at(features[index])(access.load(columns[index] + row));
      z = Terms == 1 ? z : held(z);
      ISOGRAD_UNROLL (term, Terms) {
        Vector<T>& sum = sums[term * Features + index].part[part];
        sum = Term::add(sum, factors[term], terms[term].feature(features[index]), z);
      }
    }
    if (part == 0) {
      lookahead.advance<(Terms == 1 ? Features / 2 : 1)>();
    }
  });
  shared_lookahead = lookahead;
  return Folded<T, Terms * Features>(sums.lanes);
}

// Adds a strip of rows to the lanes of every feature's sum.
template <class T, class Frame, class Term, class Access>
void add_strip(const ColumnLeaf<T, Frame>& leaf, std::size_t row, Access access, const Term& term,
               Lanes<T>* sums, Lookahead& lookahead) {
  decltype(term.row(Consecutive<T>{})) factors[strip_vectors];
  ISOGRAD_UNROLL (index, strip_vectors) {
    factors[index] = term.row(Consecutive<T>{row + index * width<T>});
  }
  for (std::size_t feature = 0; feature < leaf.features; ++feature) {
    const T* column = leaf.columns[feature] + row;
    const auto standardise = leaf.frame.at(Broadcast<T>{feature});
    const auto steps = term.feature(Broadcast<T>{feature});
    ISOGRAD_UNROLL (part, parts<T>) {
      Vector<T> sum = sums[feature].part[part];
      ISOGRAD_UNROLL (turn, strip_vectors / parts<T>) {
        const std::size_t index = turn * parts<T> + part;
        sum = Term::add(sum, factors[index], steps,
                        standardise(access[index].load(column + index * width<T>)));
      }
      sums[feature].part[part] = sum;
    }
    leaf.template prefetch_strip<strip_vectors, 1>(column);
    lookahead.advance<half_lines<T, strip_vectors>>();
  }
}

// A strip of rows at a time, which is still in the first-level cache when its sums are taken.
template <class T, class Frame, class Term>
[[gnu::flatten, gnu::noinline]] void walk_column_strips(const ColumnLeaf<T, Frame> leaf,
                                                        const T* weights,
                                                        const Residuals<T> residuals,
                                                        const Term term, Lookahead lookahead,
                                                        Lanes<T>* sums) {
  constexpr std::size_t strip = strip_vectors * width<T>;
  std::size_t row = 0;
  for (; row + strip <= leaf.rows; row += strip) {
    add_column_dots<strip_vectors>(leaf, row, WholeStrip<T>{}, weights, residuals, lookahead);
    add_strip(leaf, row, WholeStrip<T>{}, term, sums, lookahead);
  }
  if (row < leaf.rows) {
    const ShortStrip<T> access{leaf.rows - row};
    add_column_dots<strip_vectors>(leaf, row, access, weights, residuals, lookahead);
    add_strip(leaf, row, access, term, sums, lookahead);
  }
}

// Whether many columns are faster a strip at a time than in two walks over the whole leaf.
template <class T>
bool strips_pay(const Rows& rows) {
  const std::size_t row_bytes = rows.x.columns * sizeof(T);
  const std::size_t strip_bytes = rows.x.columns * strip_vectors * cache_line;
  if (strip_bytes <= most_strip_bytes) {
    const bool from_memory = has_columns(rows.x, rows) && rows.ahead * row_bytes > (16 << 20);
    // Narrower vectors make a strip's pieces too short for any memory.
    return !from_memory || (one_part && is_intel());
  }
  // Two walks hold this leaf, and the next as they prefetch it.
  const std::size_t held_bytes = (rows.count + smaller(rows.ahead, rows.count)) * row_bytes;
  return held_bytes > second_level_bytes && strip_bytes <= second_level_bytes && is_intel();
}

// The residuals and the features' sums for one point. A few sums past the features are spoilt.
template <class T, class Frame, class Term>
void walk_columns(const Rows& rows, const Frame& frame, const T* weights,
                  const Residuals<T>& residuals, const Term& term, double* sums,
                  Workspace& workspace) {
  ColumnLeaf<T, Frame> leaf{as_columns<T>(rows.x, rows, workspace), rows.x.columns, rows.count,
                            frame};
  Lookahead lookahead = Lookahead::start<T>(rows);
  constexpr std::size_t together = 4;
  static_assert(together - 1 <= sums_after_features);
  const auto keep = [&](std::size_t first, const Folded<T, together>& folded) {
    ISOGRAD_UNROLL (index, together) {
      sums[first + index] = folded.sum[index];
    }
  };
  const bool few = leaf.features <= 16;
  if (few || strips_pay<T>(rows)) {
    auto* lane_sums = workspace.take<Lanes<T>>(leaf.features + together);
    for (std::size_t feature = 0; feature < round_up(leaf.features, together); ++feature) {
      lane_sums[feature] = Sums<T, 1>()[0];
    }
    // A line that is prefetched a strip ahead goes straight to the first-level cache, and stays.
    if (has_columns(rows.x, rows) && rows.ahead != 0) {
      leaf.lead = (few ? 8 : 4) * cache_line;
      lookahead = {};
    }
    walk_column_strips(leaf, weights, residuals, term, lookahead, lane_sums);
    for (std::size_t first = 0; first < leaf.features; first += together) {
      keep(first, Folded<T, together>(lane_sums + first));
    }
    return;
  }
  column_residuals<one_part ? 16 : 8>(leaf, weights, residuals, lookahead);
  for (std::size_t first = 0; first < leaf.features; first += together) {
    keep(first, column_sums<1, together>(leaf, first, &term, lookahead));
  }
}

}  // namespace
}  // namespace isograd::kernels
