#pragma once

#include "kernels/copy.hpp"
#include "kernels/fold.hpp"
#include "kernels/lookahead.hpp"
#include "kernels/residuals.hpp"

// SGD's inner loop. Each step waits for the last, so its speed is the length of one chain, from
// the weights through the residual back to the weights. The two ways to hold weights shorten it.
namespace isograd::kernels {
namespace {

// The gradient is factor·product + penalty·weight. A Plain run has no penalty, and a factor of 1
// or 2, which can scale the rate instead without changing any rounding.
template <bool Plain, class Number>
Number stepped(Number weight, Number product, double rate, double factor, const Number* penalty) {
  if constexpr (Plain) {
    return weight - Number(rate * factor) * product;
  } else {
    const Number gradient = Number(factor) * product;
    return weight - Number(rate) * (penalty != nullptr ? gradient + *penalty * weight : gradient);
  }
}

// A few weights as scalars, which need no shuffles to be summed.
template <class T, std::size_t Features>
struct ScalarWeights {
  using Residual = T;
  double weights[Features];
  T z[Features];

  ScalarWeights(const double* start, std::size_t) {
    ISOGRAD_UNROLL (j, Features) {
      weights[j] = start[j];
    }
  }

  static std::size_t reach(std::size_t) { return Features * sizeof(T); }
  static T first(T value) { return value; }

  T dot(const T* x, const auto& frame, const T* later) {
    prefetch(later);
    ISOGRAD_UNROLL (j, Features) {
      z[j] = frame.at(Single<T>{j})(x[j]);
    }
    return fold_halves<lanes<T>>(Features,
                                 [&](std::size_t j) { return z[j] * static_cast<T>(weights[j]); });
  }

  template <bool Plain>
  void step(const T*, const auto&, const T*, T weighted, double rate, double factor,
            const double* penalties) {
    ISOGRAD_UNROLL (j, Features) {
      weights[j] = stepped<Plain, double>(weights[j], weighted * z[j], rate, factor,
                                          penalties != nullptr ? penalties + j : nullptr);
    }
  }

  void finish(double* result) const {
    ISOGRAD_UNROLL (j, Features) {
      result[j] = weights[j];
    }
  }
};

// The folded sum, in every lane.
template <class T, std::size_t Distance = width<T> / 2>
Vector<T> fold_everywhere(Vector<T> sums) {
  if constexpr (Distance == 0) {
    return sums;
  } else {
    return fold_everywhere<T, Distance / 2>(sums + shuffle<Partner<Distance>>(sums, sums));
  }
}

// Weights for rows of Lines cache lines, in registers; with Lines 0, any number, in memory.
template <class T, std::size_t Lines>
struct VectorWeights {
  using Residual = Vector<T>;
  static constexpr std::size_t held_count = Lines * parts<T> * halves<T>;
  Vector<double> registers[held_count == 0 ? 1 : held_count];
  Vector<double>* stored;
  std::size_t features;

  VectorWeights(double* start, std::size_t count)
      : stored(reinterpret_cast<Vector<double>*>(start)), features(count) {
    ISOGRAD_UNROLL (index, held_count) {
      registers[index] = stored[index];
    }
  }

  // A masked load fetches the line that it reaches into, even if it takes nothing from it.
  static std::size_t reach(std::size_t count) { return round_up(count, lanes<T>) * sizeof(T); }
  static T first(Vector<T> values) { return values.data[0]; }

  Vector<double>* at(std::size_t feature) {
    return (Lines == 0 ? stored : registers) + feature / width<double>;
  }

  Vector<T> dot(const T* x, const auto& frame, const T* later) {
    Sums<T, 1> sums;
    for_each_vector<T, Lines>(features, [&](std::size_t feature, std::size_t part, auto access) {
      const Vector<T> z = frame.at(Consecutive<T>{feature})(access.load(x + feature));
      sums[0].part[part] = fused(z, narrow<T>(at(feature)), sums[0].part[part]);
      if (part == 0) {
        prefetch(later, feature * sizeof(T) / (Lines == 0 ? 2 : 1));
      }
    });
    return fold_everywhere(sums[0].as_one_vector());
  }

  template <bool Plain>
  void step(const T* x, const auto& frame, const T* later, Vector<T> weighted, double rate,
            double factor, const double* penalties) {
    for_each_vector<T, Lines>(features, [&](std::size_t feature, std::size_t part, auto access) {
      if (Lines == 0 && part == 0) {
        prefetch(later, (features + feature) * sizeof(T) / 2);
      }
      Vector<double> products[halves<T>];
      widen(weighted * frame.at(Consecutive<T>{feature})(access.load(x + feature)), products);
      ISOGRAD_UNROLL (half, halves<T>) {
        const auto* penalty =
            penalties != nullptr
                ? reinterpret_cast<const Vector<double>*>(penalties + feature) + half
                : nullptr;
        at(feature)[half] =
            stepped<Plain>(at(feature)[half], products[half], rate, factor, penalty);
      }
    });
  }

  void finish(double*) const {
    ISOGRAD_UNROLL (index, held_count) {
      stored[index] = registers[index];
    }
  }
};

// The parameters while a kernel steps them, padded with zeros to the end of the lanes.
struct Stepped {
  double* weights;
  // 2·l2, or null.
  const double* penalties;
  double* intercept;
};

template <class T, class Weights, bool Plain, class Frame>
[[gnu::flatten, gnu::noinline]] void step_rows(const Rows rows, const RowSteps steps,
                                               const Frame frame, const Stepped parameters) {
  using Residual = typename Weights::Residual;
  const std::size_t features = rows.x.columns;
  const std::size_t reach = Weights::reach(features);
  const std::size_t lead = smaller(scattered_lead, 12288 / reach + 1);
  const std::size_t prefetch_end = rows.ahead != 0 ? rows.count + rows.ahead : 0;
  const auto standardise_target = Standardise<T>::of(rows, features);
  const bool has_weights = !Plain && rows.weights.columns != 0;
  const auto standardise_weight =
      Standardise<T>::of(rows, has_weights ? features + rows.y.columns : 0);

  Weights weights(parameters.weights, features);
  double intercept = *parameters.intercept;
  double value_sum = *steps.value_sum;
  for (std::size_t row = 0; row < rows.count; ++row) {
    const T* x = row_start<T>(rows.x, rows, row);
    const T* later = x;
    if (row + lead < prefetch_end) {
      later = row_start<T>(rows.x, rows, row + lead);
      if (reach > sizeof(T)) {
        prefetch(later, reach - 1);
      }
      prefetch(row_start<T>(rows.y, rows, row + lead));
      if (has_weights) {
        prefetch(row_start<T>(rows.weights, rows, row + lead));
      }
    }

    const T target = standardise_target(*row_start<T>(rows.y, rows, row));
    const Residual residual =
        weights.dot(x, frame, later) + Residual(static_cast<T>(intercept) - target);
    const Residual weighted =
        has_weights
            ? Residual(standardise_weight(*row_start<T>(rows.weights, rows, row))) * residual
            : residual;
    const double rate = steps.rates[row];
    weights.template step<Plain>(x, frame, later, weighted, rate, steps.factor,
                                 parameters.penalties);
    if (steps.intercept) {
      intercept =
          stepped<Plain, double>(intercept, Weights::first(weighted), rate, steps.factor, nullptr);
    }
    value_sum += static_cast<double>(Weights::first(weighted) * Weights::first(residual)) /
                 steps.value_divisor;
  }
  weights.finish(parameters.weights);
  *parameters.intercept = intercept;
  *steps.value_sum = value_sum;
}

template <class T, class Frame>
void step_side_by_side(const Rows& rows, const RowSteps& steps, const Frame& frame,
                       const Stepped& parameters) {
  constexpr std::size_t most_held_lines = 4 / (parts < T >> 2 ? 2 : 1);
  const std::size_t features = rows.x.columns;
  const std::size_t lines = round_up(features, lanes<T>) / lanes<T>;
  if (parameters.penalties != nullptr || rows.weights.columns != 0 ||
      (steps.factor != 1 && steps.factor != 2)) {
    step_rows<T, VectorWeights<T, 0>, false>(rows, steps, frame, parameters);
  } else if (features <= narrow_features) {
    with_constant<narrow_features>(features, [&](auto constant) {
      step_rows<T, ScalarWeights<T, constant>, true>(rows, steps, frame, parameters);
    });
  } else if (lines <= most_held_lines) {
    with_constant<most_held_lines>(lines, [&](auto constant) {
      step_rows<T, VectorWeights<T, constant>, true>(rows, steps, frame, parameters);
    });
  } else {
    step_rows<T, VectorWeights<T, 0>, true>(rows, steps, frame, parameters);
  }
}

// The same rows, copied so that each one's features lie side by side.
template <class T>
Rows side_by_side(const Rows& given, Workspace& workspace) {
  Rows rows = given.index != nullptr ? gather<T>(given, workspace) : given;
  const std::size_t stride = round_up(rows.x.columns, lanes<T>);
  T* table = workspace.take<T>(rows.count * stride);
  Rows features{};
  features.count = rows.x.columns;
  copy<T>({row_start<T>(rows.x, rows, 0), rows.x.column_stride, rows.x.row_stride, rows.count},
          features, table, stride);
  rows.x = {table, static_cast<std::ptrdiff_t>(stride), 1, rows.x.columns};
  rows.y.data = row_start<T>(rows.y, rows, 0);
  rows.weights.data = rows.weights.columns != 0 ? row_start<T>(rows.weights, rows, 0) : nullptr;
  rows.first = 0;
  rows.ahead = 0;
  return rows;
}

template <class T>
void row_steps(const Rows& rows, const RowSteps& steps, double* parameters, void* scratch) {
  Workspace workspace(scratch);
  const std::size_t features = rows.x.columns;
  const auto padded = [&](const double* values, double factor) {
    const std::size_t count = round_up(features, lanes<T>);
    auto* result = workspace.take<double>(count);
    for (std::size_t feature = 0; feature < count; ++feature) {
      result[feature] = feature < features ? factor * values[feature] : 0;
    }
    return result;
  };
  const Stepped state{padded(parameters, 1), steps.l2 != nullptr ? padded(steps.l2, 2) : nullptr,
                      parameters + features};

  with_frame<T>(rows, workspace, [&](const auto& frame) {
    if (rows.x.column_stride == 1 || features == 1) {
      step_side_by_side<T>(rows, steps, frame, state);
      return;
    }
    const std::size_t block = row_step_block(features);
    for (std::size_t first = 0; first < rows.count; first += block) {
      Workspace local = workspace;
      RowSteps rest = steps;
      rest.rates += first;
      step_side_by_side<T>(
          side_by_side<T>(row_range(rows, first, smaller(block, rows.count - first)), local), rest,
          frame, state);
    }
  });
  __builtin_memcpy(parameters, state.weights, features * sizeof(double));
}

}  // namespace
}  // namespace isograd::kernels
