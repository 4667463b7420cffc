#pragma once

#include <cstddef>
#include <cstdint>

// What an instruction set provides. These are plain structs with no inline code, because a
// function compiled here for AVX could be the copy that the linker keeps for everybody.
namespace isograd::kernels {

// Elements of the table's scalar type, with strides in elements.
struct Matrix {
  const void* data;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;
  std::size_t columns;
};

// Some rows of a dataset; at most one leaf of them, where a kernel sums over rows.
struct Rows {
  Matrix x;
  Matrix y;
  // No column, or one.
  Matrix weights;
  // Row i is index[i], or first + i without an index.
  const std::uint64_t* index;
  std::size_t first;
  std::size_t count;
  // How many more rows follow in the same way and are worth prefetching.
  std::size_t ahead;
  // Each column of x, then of y, then the weight, is read as (value − centre)·scale. Both are null
  // for the columns as they are.
  const double* centre;
  const double* scale;
};

// Where a gradient kernel's sums lie, after the one for each feature.
enum : std::size_t { intercept_sum, squares_sum, weight_sum, sums_after_features };

// Where the summary kernel's numbers lie: these for each column of x and y...
enum : std::size_t { column_low, column_high, column_sum, column_squares, summary_per_column };
// ...then those of the weights as one more column, whose squares give way to the largest w·‖z‖².
enum : std::size_t { largest_row_norm = column_squares };

// One plain SGD step for each row, with g = factor·w·r·z:
//   g = g + (2·l2)·parameter (unless l2 is null);  parameter = parameter − rate·g
struct RowSteps {
  const double* rates;
  const double* l2;
  double factor;
  bool intercept;
  // Each step adds w·r²/value_divisor to *value_sum.
  double value_divisor;
  double* value_sum;
};

// The terms that stand for each feature x, from z = (x − centre)·scale in double-double.
struct Basis {
  std::size_t degree;
  // Chebyshev polynomials of z, rather than its powers.
  bool chebyshev;
  // Null for P₁(z) to P_degree(z). Otherwise x·origin_scale times P₀(z) to P_(degree−1)(z), which
  // vanish at x = 0 as a model without an intercept must.
  const double* origin_scale;
};

// Row i is made from the seed and i alone:
//   x_j = offset + own·normal_j + shared·normal_shared
//   y = intercept + noise·normal_noise + Σ weights_j·x_j
struct Recipe {
  std::uint64_t seed;
  std::size_t features;
  const double* weights;
  double intercept;
  double noise;
  double offset;
  double own;
  double shared;
};

inline constexpr std::size_t permutation_rounds = 4;

// A Feistel network on high_count·2^low_bits numbers, walked until it lands below `size`.
struct Permutation {
  std::uint64_t size;
  std::uint32_t low_bits;
  std::uint32_t high_count;
  std::uint32_t keys[2 * permutation_rounds];
};

// The kernels for one scalar type. Parameters are the weights and then the intercept, with
//   r = z·weights + (intercept − t)
// for a row with features z, target t and weight w. A tile holds columns `stride` apart.
struct Typed {
  // Σ w·r·z for each feature, Σ w·r, Σ w·r² and Σ w, against the first target.
  void (*gradient)(const Rows& rows, const double* parameters, double* sums, void* scratch);

  // The same for several points, against the first target or, with own_targets, one each.
  void (*gradients)(const Rows& rows, const double* parameters, std::size_t points,
                    bool own_targets, double* sums, void* scratch);

  // As gradient, but with Σ w·(r + up·z)² − w·(r + down·z)² for each parameter.
  void (*differences)(const Rows& rows, const double* parameters, const double* up,
                      const double* down, double* sums, void* scratch);

  // Any number of rows.
  void (*row_steps)(const Rows& rows, const RowSteps& steps, double* parameters, void* scratch);

  // z·weights + intercept for each row, in double.
  void (*predict)(const Rows& rows, const double* parameters, double* predictions, void* scratch);

  // The range, Σ w·z and Σ w·z² of each column, in double. Ranges leave out rows of zero weight.
  void (*summary)(const Rows& rows, double* summary, void* scratch);

  // Σ (w·u_i)·u_j in double for j ≤ i, row after row of the triangle, with u = (1, z, t).
  void (*moments)(const Rows& rows, double* sums, void* scratch);

  // The same in double-double (high and low parts in turn), with the basis's terms for z.
  void (*exact_moments)(const Rows& rows, const Basis& basis, double* sums, void* scratch);

  // The basis's terms, the targets and the weight, as a tile of double.
  void (*terms)(const Rows& rows, const Basis& basis, double* tile, std::size_t stride,
                void* scratch);

  // The given rows of `matrix`, unchanged, as a tile. Any number of rows.
  void (*copy)(const Matrix& matrix, const Rows& rows, void* tile, std::size_t stride);

  // The features and the target of the given rows, as a tile.
  void (*synthesize)(const Recipe& recipe, const Rows& rows, void* tile, std::size_t stride);
};

struct Table {
  Typed f32;
  Typed f64;

  // Where the permutation sends `count` numbers from `first` on.
  void (*permute)(const Permutation& permutation, std::uint64_t first, std::size_t count,
                  std::uint64_t* index);

  // into[i] += from[i]
  void (*add)(double* into, const double* from, std::size_t count);
};

extern const Table reference_table;
extern const Table avx2_table;
extern const Table avx512_table;
extern const Table neon_table;

}  // namespace isograd::kernels
