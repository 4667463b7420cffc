#pragma once

#include "kernels/copy.hpp"
#include "kernels/fold.hpp"
#include "kernels/simd.hpp"

// What the row walk and the column walk share: a leaf's residuals, and the terms summed from them.
namespace isograd::kernels {
namespace {

// `count` numbers rounded to T, and zeros to the end of the lanes.
template <class T>
T* rounded(const double* values, std::size_t count, Workspace& workspace) {
  T* result = workspace.take<T>(count + lanes<T>);
  for_each_vector<T>(lanes<T>, [&](std::size_t first, auto, auto access) {
    access.store(result + count / lanes<T> * lanes<T> + first, zero<T>());
  });
  for (std::size_t index = 0; index < count; ++index) {
    result[index] = static_cast<T>(values[index]);
  }
  return result;
}

// Read one value, that value in every lane, or consecutive values.
template <class T>
struct Single {
  std::size_t index;
  T operator()(const T* values) const { return values[index]; }
};

template <class T>
struct Broadcast {
  std::size_t index;
  Vector<T> operator()(const T* values) const { return Vector<T>(values[index]); }
};

template <class T>
struct Consecutive {
  std::size_t first;
  Vector<T> operator()(const T* values) const { return Whole<T>{}.load(values + first); }
};

// (value − centre)·scale, where Number is T or Vector<T>.
template <class Number>
struct Standardise {
  Number centre;
  Number scale;

  static Standardise of(const Rows& rows, std::size_t column) {
    if (rows.centre == nullptr) {
      return {0, 1};
    }
    return {static_cast<Number>(rows.centre[column]), static_cast<Number>(rows.scale[column])};
  }

  template <class Values>
  Values operator()(Values values) const {
    return (values - Values(centre)) * Values(scale);
  }
};

template <class T>
struct Standardised {
  const T* centre;
  const T* scale;

  Standardised(const Rows& rows, Workspace& workspace)
      : centre(rounded<T>(rows.centre, rows.x.columns, workspace)),
        scale(rounded<T>(rows.scale, rows.x.columns, workspace)) {}

  auto at(auto read) const {
    return Standardise<decltype(read(centre))>{read(centre), read(scale)};
  }
};

struct AsGiven {
  auto at(auto) const {
    return [](auto values) { return values; };
  }
};

// Calls body with the way that the rows' features are to be read.
template <class T, class Body>
void with_frame(const Rows& rows, Workspace& workspace, const Body& body) {
  if (rows.centre != nullptr) {
    body(Standardised<T>(rows, workspace));
  } else {
    body(AsGiven{});
  }
}

// Arrays over a leaf's rows are zero from the last row to the end of its strip.
template <class T>
inline constexpr std::size_t strip_rows = 4 * lanes<T>;

template <class T>
T* take_row_array(const Rows& rows, Workspace& workspace) {
  const std::size_t padded = round_up(rows.count, strip_rows<T>);
  T* values = workspace.take<T>(padded + lanes<T>);
  for_each_vector<T>(strip_rows<T>, [&](std::size_t row, auto, auto access) {
    access.store(values + padded - strip_rows<T> + row, zero<T>());
  });
  return values;
}

// Each row's weight; null when there are none, unless they are `needed` as ones.
template <class T>
[[gnu::flatten]] const T* row_weights(const Rows& rows, bool needed, Workspace& workspace) {
  const bool given = rows.weights.columns != 0;
  if (!given && !needed) {
    return nullptr;
  }
  T* weights = take_row_array<T>(rows, workspace);
  if (given) {
    const T* raw = as_columns<T>(rows.weights, rows, workspace)[0];
    const auto standardise = Standardise<T>::of(rows, rows.x.columns + rows.y.columns);
    for_each_vector<T>(rows.count, [&](std::size_t row, auto, auto access) {
      access.keep(standardise(access.load(raw + row))).store_aligned(weights + row);
    });
  } else {
    for_each_vector<T>(rows.count, [&](std::size_t row, auto, auto access) {
      access.keep(Vector<T>(T{1})).store_aligned(weights + row);
    });
  }
  return weights;
}

// The residuals of one point, which a walk completes from its dot products.
template <class T>
struct Residuals {
  const T* targets;
  Standardise<T> standardise;
  T intercept;
  const T* weights;
  T* plain;
  // w·r; the same array as `plain` without weights.
  T* weighted;

  static Residuals take(const Rows& rows, std::size_t target, const T* targets, double intercept,
                        const T* weights, Workspace& workspace) {
    T* plain = take_row_array<T>(rows, workspace);
    return {targets,
            Standardise<T>::of(rows, rows.x.columns + target),
            static_cast<T>(intercept),
            weights,
            plain,
            weights != nullptr ? take_row_array<T>(rows, workspace) : plain};
  }

  // A vector of rows.
  void complete(std::size_t row, Vector<T> dots, auto access) const {
    const Vector<T> residuals =
        access.keep(dots + (Vector<T>(intercept) - standardise(access.load(targets + row))));
    residuals.store_aligned(plain + row);
    if (weights != nullptr) {
      (Vector<T>::load_aligned(weights + row) * residuals).store_aligned(weighted + row);
    }
  }

  void complete(std::size_t row, T dot) const {
    plain[row] = dot + (intercept - standardise(targets[row]));
    if (weights != nullptr) {
      weighted[row] = weights[row] * plain[row];
    }
  }
};

// A term is what a row adds to one parameter's sum. Its `row` and `feature` load what it needs.

// factor·z, where the factor is w·r for a gradient and another column for moments.
template <class T>
struct Product {
  const T* factors;

  Vector<T> row(auto read) const { return read(factors); }
  static Vector<T> unweighted(Vector<T> residuals) { return residuals; }
  int feature(auto) const { return 0; }
  static Vector<T> add(Vector<T> sum, Vector<T> factor, int, Vector<T> z) {
    return fused(factor, z, sum);
  }
};

// w·(r + up·z)² − w·(r + down·z)²
template <class T>
struct Difference {
  const T* residuals;
  const T* weights;
  const T* up;
  const T* down;

  struct Pair {
    Vector<T> first;
    Vector<T> second;
  };

  Pair row(auto read) const { return {read(residuals), read(weights)}; }
  static Pair unweighted(Vector<T> plain) { return {plain, Vector<T>(T{1})}; }
  Pair feature(auto read) const { return {read(up), read(down)}; }
  static Vector<T> add(Vector<T> sum, Pair row, Pair steps, Vector<T> z) {
    const auto [residual, weight] = row;
    const Vector<T> above = fused(steps.first, z, residual);
    const Vector<T> below = fused(steps.second, z, residual);
    return fused(-(weight * below), below, fused(weight * above, above, sum));
  }
};

// The sums that follow the features'.
template <class T, class Term>
[[gnu::flatten]] void sum_totals(const Rows& rows, const Residuals<T>& residuals, const Term& term,
                                 double* sums) {
  const std::size_t features = rows.x.columns;
  Sums<T, sums_after_features> totals;
  for_each_vector<T>(round_up(rows.count, lanes<T>), [&](std::size_t row, std::size_t part, auto) {
    const Consecutive<T> read{row};
    Vector<T>& intercept = totals[intercept_sum].part[part];
    Vector<T>& squares = totals[squares_sum].part[part];
    intercept =
        term.add(intercept, term.row(read), term.feature(Broadcast<T>{features}), Vector<T>(T{1}));
    squares = fused(read(residuals.weighted), read(residuals.plain), squares);
    if (residuals.weights != nullptr) {
      totals[weight_sum].part[part] += read(residuals.weights);
    }
  });
  const Folded<T, sums_after_features> folded(totals.lanes);
  sums[features + intercept_sum] = folded.sum[intercept_sum];
  sums[features + squares_sum] = folded.sum[squares_sum];
  sums[features + weight_sum] =
      residuals.weights != nullptr ? folded.sum[weight_sum] : static_cast<T>(rows.count);
}

}  // namespace
}  // namespace isograd::kernels
