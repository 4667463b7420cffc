#pragma once

#include "kernels/column_walk.hpp"
#include "kernels/narrow_walk.hpp"
#include "kernels/row_walk.hpp"

// The gradient kernels: each picks the walk that suits the layout. All walks give the same bits.
namespace isograd::kernels {
namespace {

// The sums of one point, with the term that make_term gives for its residuals.
template <class T, class MakeTerm>
void walk(const Rows& rows, const double* parameters, bool needs_weights, double* sums,
          Workspace& workspace, const MakeTerm& make_term) {
  const std::size_t features = rows.x.columns;
  const bool by_row = has_long_rows(rows.x) && !has_columns(rows.x, rows);
  const Matrix y = column_range<T>(rows.y, 0, 1);
  T* loose_targets = by_row && !has_columns(y, rows) ? workspace.take<T>(leaf_rows) : nullptr;
  const T* targets =
      loose_targets != nullptr ? loose_targets : as_columns<T>(y, rows, workspace)[0];
  const auto residuals =
      Residuals<T>::take(rows, 0, targets, parameters[features],
                         row_weights<T>(rows, needs_weights, workspace), workspace);
  const auto term = make_term(residuals);
  const T* weights = rounded<T>(parameters, features, workspace);
  with_frame<T>(rows, workspace, [&](const auto& frame) {
    if (by_row) {
      prefetch_targets<T>(rows);
      walk_rows(rows, frame, weights, residuals, loose_targets, term, sums, workspace);
    } else {
      walk_columns(rows, frame, weights, residuals, term, sums, workspace);
    }
  });
  sum_totals(rows, residuals, term, sums);
}

constexpr bool needs_gathering(const Rows& rows) {
  return rows.index != nullptr && !has_long_rows(rows.x);
}

// False, with nothing done, for rows that are not narrow.
template <class T, class Term>
bool walk_if_narrow(const Rows& rows, const double* parameters, const Term& term, double* sums,
                    Workspace& workspace) {
  const std::size_t features = rows.weights.columns == 0 ? rows.x.columns : 0;
  with_constant<narrow_features>(features, [&](auto known) {
    walk_narrow<known, T>(rows, parameters, term, sums, workspace);
  });
  if constexpr (one_part) {
    if (features > narrow_features && features <= most_padded_features && rows.index == nullptr) {
      constexpr std::size_t fewer = most_padded_features - padded_features;
      const auto walk = features <= fewer ? walk_padded<fewer, T, Term>
                                          : walk_padded<most_padded_features, T, Term>;
      walk(rows, parameters, term, sums, workspace);
      return true;
    }
  }
  return features != 0 && features <= narrow_features;
}

template <class T>
void gradient(const Rows& rows, const double* parameters, double* sums, void* scratch) {
  Workspace workspace(scratch);
  if (needs_gathering(rows)) {
    const Rows gathered = gather<T>(rows, workspace);
    gradient<T>(gathered, parameters, sums, workspace.take<char>(0));
  } else if (!walk_if_narrow<T>(rows, parameters, Product<T>{}, sums, workspace)) {
    walk<T>(rows, parameters, false, sums, workspace,
            [](const Residuals<T>& residuals) { return Product<T>{residuals.weighted}; });
  }
}

template <class T>
void differences(const Rows& given, const double* parameters, const double* up, const double* down,
                 double* sums, void* scratch) {
  Workspace workspace(scratch);
  const Rows rows = needs_gathering(given) ? gather<T>(given, workspace) : given;
  const T* ups = rounded<T>(up, rows.x.columns + 1, workspace);
  const T* downs = rounded<T>(down, rows.x.columns + 1, workspace);
  if (walk_if_narrow<T>(rows, parameters, Difference<T>{nullptr, nullptr, ups, downs}, sums,
                        workspace)) {
    return;
  }
  // Weights of zero keep the rows past the last out of the perturbed sums.
  walk<T>(rows, parameters, true, sums, workspace, [&](const Residuals<T>& residuals) {
    return Difference<T>{residuals.plain, residuals.weights, ups, downs};
  });
}

}  // namespace
}  // namespace isograd::kernels
