#pragma once

#include "kernels/fold.hpp"
#include "kernels/lookahead.hpp"
#include "kernels/residuals.hpp"

// A leaf with vectors running along its rows, which may lie anywhere. A few rows at a time give
// their residuals and then, while they are in the first-level cache, their part of the sums.
namespace isograd::kernels {
namespace {

// The rows that share each load of the weights or of a lane's sums.
inline constexpr std::size_t row_group = 4;

// Rows of up to this many cache lines are walked by unrolled code.
inline constexpr std::size_t most_short_lines = 4;

// How much of a long row is prefetched without AVX-512; the hardware then streams the rest faster.
inline constexpr std::size_t prefetched_row_bytes = 2048;

// Where a leaf's rows are. Rows past the last repeat it, with no residual.
template <class T>
struct RowPlaces {
  const T* x;
  std::ptrdiff_t stride;
  const std::uint64_t* numbers;
  // Targets that do not lie side by side are collected into `targets` as their rows are read.
  const T* y;
  std::ptrdiff_t y_stride;
  T* targets;
  // Null, or the rows from `lead` on, for prefetching.
  const std::uint64_t* later = nullptr;

  RowPlaces(const Rows& rows, std::size_t lead, T* loose_targets, Workspace& workspace)
      : x(static_cast<const T*>(rows.x.data)),
        stride(rows.x.row_stride),
        numbers(rows.index != nullptr ? rows.index : counting.numbers),
        y(static_cast<const T*>(rows.y.data)),
        y_stride(rows.y.row_stride),
        targets(loose_targets) {
    if (rows.index == nullptr) {
      x = row_start<T>(rows.x, rows, 0);
      y = row_start<T>(rows.y, rows, 0);
    }
    later = rows.ahead >= lead + strip_rows<T> ? numbers + lead : nullptr;
    const std::size_t padded = round_up(rows.count, strip_rows<T>);
    if (rows.count < padded) {
      auto* repeated = workspace.take<std::uint64_t>(padded);
      __builtin_memcpy(repeated, numbers, rows.count * sizeof(*numbers));
      for (std::size_t row = rows.count; row < padded; ++row) {
        repeated[row] = numbers[rows.count - 1];
      }
      numbers = repeated;
    }
  }

  const T* features(std::uint64_t number) const {
    return x + static_cast<std::ptrdiff_t>(number) * stride;
  }

  const T* target(std::uint64_t number) const {
    return y + static_cast<std::ptrdiff_t>(number) * y_stride;
  }

 private:
  static constexpr struct Counting {
    std::uint64_t numbers[2 * leaf_rows]{};
    constexpr Counting() {
      for (std::size_t row = 0; row < 2 * leaf_rows; ++row) {
        numbers[row] = row;
      }
    }
  } counting{};
};

// Stores the sums of a vector of features, as far as there are features.
template <class T>
void store_widened(Vector<T> values, std::size_t feature, std::size_t features, double* sums) {
  Vector<double> wide[halves<T>];
  widen(values, wide);
  ISOGRAD_UNROLL (half, halves<T>) {
    const std::size_t first = feature + half * width<double>;
    if (first + width<double> <= features) {
      wide[half].store_unaligned(sums + first);
    } else if (first < features) {
      Head<double>(features - first).store(sums + first, wide[half]);
    }
  }
}

// Lines is the number of cache lines that a row's features fill, or 0 for any number.
template <class T, class Frame, std::size_t Lines>
struct RowWalk {
  // Short rows are standardised once, into an aligned strip. With vectors a line wide that pays
  // even for rows as given, as it spares the sums loads that straddle lines.
  static constexpr bool keeps_strip = Lines != 0 && (one_part || !std::is_same_v<Frame, AsGiven>);

  RowPlaces<T> places;
  std::size_t features;
  std::size_t count;
  Frame frame;
  const T* weights;
  // A row of sums for each lane.
  T* lane_sums;
  T* strip;

  std::size_t padded() const {
    return Lines == 0 ? round_up(features, lanes<T>) : Lines * lanes<T>;
  }

  // Each half of the work on a group of rows prefetches half a group, so that memory never idles.
  template <std::size_t Step>
  struct Upcoming {
    const T* rows[2];
    std::size_t features;

    // Neighbouring rows come fastest in address order, and rows far apart both at once.
    void fetch(std::size_t feature) const {
      if (Lines != 0 || rows[0] == nullptr) {
        return;
      }
      if constexpr (Step == 1) {
        const bool second = 2 * feature >= features;
        const std::size_t offset = (2 * feature - (second ? features : 0)) * sizeof(T);
        prefetch(second ? rows[1] : rows[0], offset);
        prefetch(second ? rows[1] : rows[0], offset + cache_line);
      } else if (one_part || feature * sizeof(T) < prefetched_row_bytes) {
        prefetch(rows[0], feature * sizeof(T));
        prefetch(rows[1], feature * sizeof(T));
      }
    }
  };

  struct Both {
    const Upcoming<1>* pairs;

    void fetch(std::size_t feature) const {
      pairs[0].fetch(feature);
      pairs[1].fetch(feature);
    }
  };

  // Short rows are prefetched here and now; long ones as the caller works along its own.
  template <std::size_t Step>
  Upcoming<Step> upcoming(const std::uint64_t* numbers, std::size_t first) const {
    Upcoming<Step> result{{}, features};
    if (numbers != nullptr) {
      ISOGRAD_UNROLL (k, 2) {
        const std::uint64_t number = numbers[first + k * Step];
        result.rows[k] = places.features(number);
        ISOGRAD_UNROLL (line, Lines) {
          prefetch(result.rows[k], line * cache_line);
        }
        if (Step != 1 || places.targets != nullptr) {
          // A masked load fetches the line that it reaches into, even if it takes nothing from it.
          prefetch(result.rows[k], padded() * sizeof(T) - 1);
          prefetch(places.target(number));
        }
      }
    }
    return result;
  }

  // The lanes of the dot products of a group of rows, which are Step apart in the leaf.
  template <std::size_t Step>
  void dots(std::size_t first, const auto& next, Sums<T, row_group>& sums) const {
    const T* rows[row_group];
    ISOGRAD_UNROLL (k, row_group) {
      rows[k] = places.features(places.numbers[first + k * Step]);
    }
    if (places.targets != nullptr) {
      ISOGRAD_UNROLL (k, row_group) {
        places.targets[first + k * Step] = *places.target(places.numbers[first + k * Step]);
      }
    }
    T* const kept = strip + first % strip_rows<T> * padded();
    for_each_vector<T, Lines>(features, [&](std::size_t feature, std::size_t part, auto access) {
      const Consecutive<T> read{feature};
      const auto standardise = frame.at(read);
      const Vector<T> weight = held(read(weights));
      ISOGRAD_UNROLL (k, row_group) {
        const Vector<T> z = held(standardise(access.load(rows[k] + feature)));
        sums[k].part[part] = fused(z, weight, sums[k].part[part]);
        if constexpr (keeps_strip) {
          z.store_aligned(kept + (k * padded() + feature));
        }
      }
      if (part == 0) {
        next.fetch(feature);
      }
    });
  }

  // Adds a group of rows of one lane, from `first` on, to that lane's sums.
  template <class Term>
  void add_group(std::size_t first, std::size_t lane, const Term& term, const auto& next) const {
    const T* rows[row_group];
    decltype(term.row(Broadcast<T>{})) factors[row_group];
    ISOGRAD_UNROLL (k, row_group) {
      rows[k] = keeps_strip ? strip + (lane + k * lanes<T>)*padded()
                            : places.features(places.numbers[first + k * lanes<T>]);
      factors[k] = term.row(Broadcast<T>{first + k * lanes<T>});
    }
    T* sums = lane_sums + lane * padded();
    for_each_vector<T, Lines>(features, [&](std::size_t feature, std::size_t part, auto access) {
      const Consecutive<T> read{feature};
      const auto steps = term.feature(read);
      Vector<T> sum = first == lane ? zero<T>() : read(sums);
      ISOGRAD_UNROLL (k, row_group) {
        const Vector<T> z =
            keeps_strip ? read(rows[k]) : frame.at(read)(access.load(rows[k] + feature));
        sum = Term::add(sum, factors[k], steps, z);
      }
      sum.store_aligned(sums + feature);
      if (part == 0) {
        next.fetch(feature);
      }
    });
  }

  // In row order, a strip at a time: a group of rows for each lane.
  template <class Term>
  void by_strip(const Residuals<T>& residuals, const Term& term) const {
    constexpr std::size_t batch = width<T> < row_group ? row_group : width<T>;
    for (std::size_t start = 0; start < count; start += strip_rows<T>) {
      // A short last strip still needs something finite in each of its rows.
      const std::size_t end =
          keeps_strip ? start + strip_rows<T> : smaller(count, start + strip_rows<T>);
      for (std::size_t row = start; row < end; row += batch) {
        if (row >= count) {
          __builtin_memset(strip + (row - start) * padded(), 0, (end - row) * padded() * sizeof(T));
          break;
        }
        Vector<T> partial[batch];
        ISOGRAD_UNROLL (index, batch / row_group) {
          Sums<T, row_group> sums;
          const std::size_t first = row + index * row_group;
          dots<1>(first, upcoming<1>(places.later, (start + first) / 2), sums);
          ISOGRAD_UNROLL (k, row_group) {
            partial[index * row_group + k] = sums[k].as_one_vector();
          }
        }
        ISOGRAD_UNROLL (index, batch / width<T>) {
          const std::size_t first = row + index * width<T>;
          const Vector<T> folded = fold_across<width<T>>(partial + index * width<T>);
          if (first + width<T> <= count) {
            residuals.complete(first, folded, Whole<T>{});
          } else if (first < count) {
            residuals.complete(first, folded, Head<T>(count - first));
          }
        }
      }
      const std::size_t second_half = start + smaller(count - start, strip_rows<T>) / 2;
      for (std::size_t lane = 0; lane < smaller(count - start, lanes<T>); ++lane) {
        add_group(start + lane, lane, term, upcoming<1>(places.later, second_half + 2 * lane));
      }
    }
  }

  // A leaf with no more than two rows for each lane. All its residuals come first; then each
  // vector of sums is taken over all the rows and folded at once, never stored lane by lane.
  template <class Term>
  void by_vector(const Residuals<T>& residuals, const Term& term, double* result) const {
    const T* rows[2 * lanes<T>] = {};
    for (std::size_t first = 0; first < count; first += row_group) {
      Sums<T, row_group> sums;
      const Upcoming<1> next[] = {upcoming<1>(places.later, first),
                                  upcoming<1>(places.later, first + 2)};
      dots<1>(first, Both{next}, sums);
      const Folded<T, row_group> folded(sums.lanes);
      ISOGRAD_UNROLL (k, row_group) {
        if (first + k < count) {
          residuals.complete(first + k, folded.sum[k]);
          rows[first + k] = places.features(places.numbers[first + k]);
        }
      }
    }
    for_each_vector<T>(features, [&](std::size_t feature, std::size_t, auto access) {
      const auto standardise = frame.at(Consecutive<T>{feature});
      const auto steps = term.feature(Consecutive<T>{feature});
      const auto lane_sum = [&](std::size_t lane) {
        Vector<T> sum = zero<T>();
        for (std::size_t row = lane; row < count; row += lanes<T>) {
          sum = Term::add(sum, term.row(Broadcast<T>{row}), steps,
                          standardise(access.load(rows[row] + feature)));
        }
        return sum;
      };
      store_widened(fold_halves<lanes<T>>(count, lane_sum), feature, features, result);
    });
  }

  // Lane after lane, for rows so long that a strip would not stay in the cache.
  template <class Term>
  void by_lane(const Residuals<T>& residuals, const Term& term) const {
    const std::size_t used = smaller(lanes<T>, count);
    for (std::size_t lane = 0; lane < used; ++lane) {
      for (std::size_t first = lane; first < count; first += strip_rows<T>) {
        const std::uint64_t* next = places.later;
        if (first + strip_rows<T> < count) {
          next = places.numbers + first + strip_rows<T>;
        } else if (lane + 1 < used) {
          next = places.numbers + lane + 1;
        }
        Sums<T, row_group> sums;
        dots<lanes<T>>(first, upcoming<lanes<T>>(next, 0), sums);
        const Folded<T, row_group> folded(sums.lanes);
        ISOGRAD_UNROLL (k, row_group) {
          if (first + k * lanes<T> < count) {
            residuals.complete(first + k * lanes<T>, folded.sum[k]);
          }
        }
        add_group(first, lane, term, upcoming<lanes<T>>(next, 2 * lanes<T>));
      }
    }
  }
};

template <class T>
[[gnu::flatten, gnu::noinline]] void fold_lanes(const T* lane_sums, std::size_t used,
                                                std::size_t features, double* sums) {
  const std::size_t padded = round_up(features, lanes<T>);
  for (std::size_t feature = 0; feature < features; feature += width<T>) {
    const auto lane_sum = [&](std::size_t lane) {
      return Vector<T>::load_aligned(lane_sums + lane * padded + feature);
    };
    store_widened(fold_halves<lanes<T>>(used, lane_sum), feature, features, sums);
  }
}

enum class Order { by_strip, by_lane, by_vector };

// Everything is passed by value, so that the compiler knows that no store can change it.
template <Order How, class T, class Frame, std::size_t Lines, class Term>
[[gnu::flatten, gnu::noinline]] void run_walk(const RowWalk<T, Frame, Lines> walk,
                                              const Residuals<T> residuals, const Term term,
                                              double* sums) {
  if constexpr (How == Order::by_vector) {
    walk.by_vector(residuals, term, sums);
    return;
  } else if constexpr (How == Order::by_lane) {
    walk.by_lane(residuals, term);
  } else {
    walk.by_strip(residuals, term);
  }
  fold_lanes(walk.lane_sums, walk.count, walk.features, sums);
}

// How far ahead to prefetch in row order: enough to keep memory busy, and little enough to stay in
// the first-level cache. A strip's first half prefetches only half a strip.
template <class T>
std::size_t rows_ahead(const Rows& rows, std::size_t lines) {
  constexpr std::size_t least = strip_rows<T> / 2;
  if (rows.index != nullptr) {
    return least + smaller(128 / lines, 64);
  }
  const std::size_t wanted =
      smaller(9216 / (rows.x.columns * sizeof(T)), leaf_rows - strip_rows<T>);
  return wanted > least + row_group ? wanted : least + row_group;
}

// The residuals and the features' sums for one point. Unless `loose_targets` is null, the
// residuals read their targets from there.
template <class T, class Frame, class Term>
void walk_rows(const Rows& rows, const Frame& frame, const T* weights,
               const Residuals<T>& residuals, T* loose_targets, const Term& term, double* sums,
               Workspace& workspace) {
  const std::size_t features = rows.x.columns;
  const std::size_t lines = round_up(features, lanes<T>) / lanes<T>;
  const bool by_vector =
      rows.count < row_group || (lines > most_short_lines && rows.count <= 2 * lanes<T>);
  const bool by_lane = !by_vector && lines * strip_rows<T> * cache_line > most_strip_bytes;
  const std::size_t lead = by_lane ? rows.count : rows_ahead<T>(rows, lines);
  const RowPlaces<T> places(rows, lead, loose_targets, workspace);
  T* lane_sums = workspace.take<T>(lanes<T> * lines * lanes<T>);
  T* strip = workspace.take<T>(strip_rows<T> * most_short_lines * lanes<T>);
  const auto walk = [&](auto known) {
    return RowWalk<T, Frame, known>{places, features, rows.count, frame, weights, lane_sums, strip};
  };
  if (by_vector) {
    run_walk<Order::by_vector>(walk(Constant<0>{}), residuals, term, sums);
  } else if (by_lane) {
    run_walk<Order::by_lane>(walk(Constant<0>{}), residuals, term, sums);
  } else if (lines > most_short_lines) {
    run_walk<Order::by_strip>(walk(Constant<0>{}), residuals, term, sums);
  } else {
    with_constant<most_short_lines>(
        lines, [&](auto known) { run_walk<Order::by_strip>(walk(known), residuals, term, sums); });
  }
}

}  // namespace
}  // namespace isograd::kernels
