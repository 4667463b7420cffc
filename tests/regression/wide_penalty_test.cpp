// Ridge and elastic net on more terms than rows, with columns of very different scales.

#include <numeric>

#include "support/fits.hpp"

namespace isograd::test {
namespace {

using LongVector = std::vector<long double>;

// Counts whose column scales span 1,000 times, with weights that include zeros.
template <class T>
Problem<T> make_count_problem(const Shape& shape, std::uint64_t seed) {
  Problem<T> problem(shape, seed);
  Random random(seed + 100);
  for (std::size_t feature = 0; feature < shape.features; ++feature) {
    const double scale = std::pow(1000.0, (random.next() + 1) / 2);
    for (std::size_t row = 0; row < shape.rows; ++row) {
      T& value = problem.at(row, feature);
      value = static_cast<T>(std::round(scale * (1.0 + value)));
    }
  }
  return problem;
}

// Solves A·x = b, for a positive definite A whose rows end with b, by Gauss–Jordan elimination.
LongVector solve_augmented_system(std::vector<LongVector> rows) {
  for (std::size_t pivot = 0; pivot < rows.size(); ++pivot) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const long double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
      for (std::size_t column = pivot; column <= rows.size(); ++column) {
        rows[row][column] -= factor * rows[pivot][column];
      }
    }
  }
  LongVector solution(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    solution[row] = rows[row].back() / rows[row][row];
  }
  return solution;
}

// w = Zᵀ·(Z·Zᵀ + l2·I)⁻¹·t, where Z and t are the centered rows times the roots of their relative
// weights.
template <class T>
LongVector solve_dual_ridge(Problem<T>& problem, std::size_t target, const FitOptions& options) {
  const Shape& shape = problem.shape;
  LongVector weights(shape.rows, 1);
  long double total_weight = 0;
  for (std::size_t row = 0; row < shape.rows; ++row) {
    weights[row] = shape.weighted ? problem.at(row, shape.columns() - 1) : 1;
    total_weight += weights[row];
  }
  std::vector<LongVector> columns(shape.features + shape.targets, LongVector(shape.rows));
  std::vector<LongVector> system(shape.rows, LongVector(shape.rows + 1));
  for (std::size_t column = 0; column < columns.size(); ++column) {
    long double mean = 0;
    for (std::size_t row = 0; options.intercept && row < shape.rows; ++row) {
      mean += weights[row] * problem.at(row, column) / total_weight;
    }
    for (std::size_t row = 0; row < shape.rows; ++row) {
      columns[column][row] =
          std::sqrt(weights[row] / total_weight) * (problem.at(row, column) - mean);
    }
  }
  for (std::size_t row = 0; row < shape.rows; ++row) {
    for (std::size_t other = 0; other < shape.rows; ++other) {
      for (std::size_t feature = 0; feature < shape.features; ++feature) {
        system[row][other] += columns[feature][row] * columns[feature][other];
      }
    }
    system[row][row] += options.l2;
    system[row].back() = columns[shape.features + target][row];
  }
  const LongVector dual = solve_augmented_system(system);
  LongVector coefficients(shape.features);
  for (std::size_t feature = 0; feature < shape.features; ++feature) {
    coefficients[feature] =
        std::inner_product(dual.begin(), dual.end(), columns[feature].begin(), 0.0L);
  }
  return coefficients;
}

template <class T>
void expect_dual_solution(const Shape& shape, const FitOptions& options) {
  SCOPED_TRACE(testing::Message() << shape.rows << " x " << shape.features << ", l2 "
                                  << options.l2);
  Problem<T> problem = make_count_problem<T>(shape, shape.rows);
  const FitResult result = fit(Engine(), problem.view(Storage::column_major), options);
  ASSERT_EQ(result.status, Status::converged);
  for (std::size_t target = 0; target < shape.targets; ++target) {
    const LongVector expected = solve_dual_ridge(problem, target, options);
    long double squared_error = 0;
    long double squared_norm = 0;
    for (std::size_t feature = 0; feature < shape.features; ++feature) {
      const long double error = result.model(target).coefficients[feature] - expected[feature];
      squared_error += error * error;
      squared_norm += expected[feature] * expected[feature];
    }
    EXPECT_LT(squared_error, 1e-18L * squared_norm);
  }
  EXPECT_LT(result.epochs, 100U);
  EXPECT_EQ(bits(fit(reference_engine(), ProblemSource(problem), options)), bits(result));
}

TEST(WideRidge, MatchesTheDualSolution) {
  expect_dual_solution<double>({100, 3000}, {.l2 = 1});
  for (const double l2 : {1e-6, 1e-2, 1e3, 1e8}) {
    expect_dual_solution<double>({30, 2100}, {.l2 = l2});
  }
  expect_dual_solution<double>({31, 2100, 3, true}, {.l2 = 0.1});
  expect_dual_solution<double>({32, 2100}, {.l2 = 0.1, .intercept = false});
  expect_dual_solution<double>({33, 600}, {.l2 = 0.1});
  expect_dual_solution<float>({34, 2100, 1, true}, {.l2 = 0.1});
}

TEST(WideElasticNet, MeetsItsOptimalityConditionsWithThousandsOfTerms) {
  Problem<double> problem = make_count_problem<double>({40, 3000, 1, true}, 1);
  for (const double l1 : {1e-7, 1e-5, 1e-4}) {
    const FitResult result = fit(Engine(), problem.view(), {.l2 = 1, .l1 = l1});
    EXPECT_EQ(result.settings.solver, "conjugate gradients");
    const Parameters solution = parameters_of(result.model());
    Parameters gradient;
    mse_gradient(Engine(), problem.view(), solution, gradient);
    for (std::size_t feature = 0; feature < 3000; ++feature) {
      const double weight = solution.weights[feature];
      const double expected = weight == 0 ? 0 : -2 * weight - std::copysign(l1, weight);
      ASSERT_NEAR(gradient.weights[feature], expected, 1e-8 + (weight == 0 ? l1 : 0)) << l1;
    }
  }
}

}  // namespace
}  // namespace isograd::test
