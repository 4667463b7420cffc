#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <isograd/mpi.hpp>

#include "support/problems.hpp"

// Every rank runs every test. Checks are EXPECTs, so that one that fails leaves the ranks in step.
namespace isograd::test {

// What this rank has handed to MPI or taken from it, seen through MPI's profiling interface.
struct Traffic {
  std::size_t sent = 0;
  std::size_t received = 0;
  // In broadcasts and roll calls.
  std::size_t collective = 0;
  std::size_t largest_message = 0;
};

extern Traffic traffic;

enum class Split { even, uneven, all_on_last, slivers };

inline constexpr Split splits[] = {Split::even, Split::uneven, Split::all_on_last, Split::slivers};

inline mpi::RowRange part_of(std::size_t rows, const mpi::Ranks& ranks, Split split) {
  std::vector<std::size_t> starts{0, rows};
  Random random(rows);
  for (std::size_t rank = 1; rank < ranks.size(); ++rank) {
    // Slivers make one leaf out of rows from every rank.
    const std::size_t choices[] = {rows * rank / ranks.size(), random.below(rows + 1), 0,
                                   std::min(rows, 300 + 7 * rank)};
    starts.push_back(choices[static_cast<int>(split)]);
  }
  std::sort(starts.begin(), starts.end());
  return {starts[ranks.rank()], starts[ranks.rank() + 1] - starts[ranks.rank()]};
}

template <class T>
mpi::DistributedData spread(const Engine& engine, const mpi::Ranks& ranks,
                            const DatasetView<T>& all, Split split = Split::uneven) {
  const auto [first, count] = part_of(all.rows(), ranks, split);
  return {engine, ranks, all.row_range(first, count)};
}

inline Bits bits(const FitResult& result) {
  std::vector<double> values{static_cast<double>(result.status), static_cast<double>(result.steps),
                             static_cast<double>(result.rows), result.gradient_norm};
  for (const TargetFit& target : result.targets) {
    const Model& model = target.last_iterate;
    const std::vector<double> errors = target.standard_errors.value_or(Parameters{}).weights;
    values.insert(values.end(), model.coefficients.begin(), model.coefficients.end());
    values.insert(values.end(), errors.begin(), errors.end());
    values.insert(values.end(),
                  {model.intercept.value_or(0), target.mse, target.r_squared.value_or(0)});
  }
  for (const HistoryRow& row : result.history) {
    values.push_back(row.value);
  }
  return bits(values);
}

}  // namespace isograd::test
