// Indicators, dependent columns, outliers and rows of weight 0.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>

#include <isograd/error.hpp>

#include "support/fits.hpp"

namespace isograd::test {
namespace {

// The value after a round trip through text, with a printf format that takes a precision.
double round_as_text(double value, int digits, bool is_fixed = false) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), is_fixed ? "%.*f" : "%.*g", digits, value);
  return std::strtod(text.data(), nullptr);
}

DatasetView<double> select_first_features(Problem<double>& problem, std::size_t count) {
  DatasetView<double> view = problem.view(Storage::one_table);
  view.x = view.x.column_range(0, count);
  return view;
}

// Features x, x² and an indicator if `has_square_column`, and otherwise x and the indicator.
Problem<double> make_indicator_problem(bool has_square_column) {
  const std::size_t feature_count = has_square_column ? 3 : 2;
  return tabulate({60, feature_count}, [&](double row, double column) {
    const double x = std::fmod(row * 7, 11) / 5 - 1;
    const double indicator = std::fmod(row, 3) == 0 ? 1 : 0;
    const std::array<double, 4> values{x, x * x, indicator,
                                       1 + x + x * x + 2 * indicator + std::sin(row) / 4};
    return values[static_cast<std::size_t>(has_square_column || column == 0 ? column : column + 1)];
  });
}

TEST(Indicators, HaveNoPowersUnderAnyDriverOrPenalty) {
  Problem<double> problem = make_indicator_problem(false);
  Problem<double> expanded = make_indicator_problem(true);
  for (FitOptions options :
       std::vector<FitOptions>{{}, {.l2 = 0.3}, {.l2 = 0.1, .l1 = 0.1}, {.intercept = false}}) {
    Parameters expected = parameters_of(fit(Engine(), expanded.view(), options).model());
    expected.weights.push_back(0);
    options.degree = 2;
    IncrementalFit incremental(Engine(), options);
    incremental.add(problem.view());
    expect_model(incremental.result().model(), expected, 1e-13);
    for (const Driver driver : all_drivers) {
      options.driver = driver;
      const FitResult result = fit(Engine(), problem.view(), options);
      const bool is_exact = driver == Driver::automatic || driver == Driver::full_batch;
      expect_model(result.model(), expected, is_exact ? 1e-7 : 0.05);
      EXPECT_EQ(result.model().coefficients[3], 0) << name(driver);
      EXPECT_EQ(result.model().indicator_features, std::vector<std::size_t>{1});
      EXPECT_TRUE(result.notices.empty());
    }
  }
}

TEST(Indicators, WarmStartAddsTheirPowersToTheFirstTerm) {
  Problem<double> problem = make_indicator_problem(false);
  const FitOptions options{.epochs = 0, .degree = 3, .start = {Model{{1, 2, 3, 4, 5, 6}, 7, 3}}};
  expect_model(fit(Engine(), problem.view(), options).model(), {{1, 2, 3, 15, 0, 0}, 7}, 1e-13);
}

TEST(Indicators, AThirdValueInALaterChunkKeepsThePowers) {
  auto problem = tabulate({9, 1}, [](double row, double column) {
    const double x = row < 8 ? std::fmod(row, 2) : 0.5;
    return column == 0 ? x : x * x;
  });
  IncrementalFit incremental(Engine(), {.degree = 2});
  incremental.add(problem.view().row_range(0, 8));
  expect_model(incremental.result().model(), {{1, 0}, 0}, 1e-15);
  incremental.add(problem.view().row_range(8, 1));
  expect_model(incremental.result().model(), {{0, 1}, 0}, 1e-15);
}

TEST(StandardErrors, AreReportedForEstimableParametersOnly) {
  for (const std::size_t row_count : {30, 500000}) {
    for (const double offset : {0.0, 32.0}) {
      Problem<double> problem({row_count, 5}, 1);
      for (std::size_t row = 0; row < row_count; ++row) {
        problem.at(row, 3) = 7;
        problem.at(row, 4) = problem.at(row, 0) + 1e-6 * problem.at(row, 1) + offset;
      }
      const auto compute_errors = [&](std::size_t feature_count) {
        const FitResult result = fit(Engine(), select_first_features(problem, feature_count));
        return result.targets[0].standard_errors.value();
      };
      const Parameters expected = compute_errors(3);
      const Parameters with_constant = compute_errors(4);
      EXPECT_NEAR(with_constant.weights[0] / expected.weights[0], 1, 1e-12);
      EXPECT_NEAR(with_constant.intercept.value() / expected.intercept.value(), 1, 1e-12);
      const Parameters actual = compute_errors(5);
      for (const std::size_t term : {0, 1, 3, 4}) {
        EXPECT_TRUE(std::isnan(actual.weights[term])) << term;
      }
      EXPECT_NEAR(actual.weights[2] / expected.weights[2], 1, 1e-12);
      EXPECT_EQ(std::isnan(actual.intercept.value()), offset != 0);
    }
  }
}

TEST(RoundedColumns, AreDependentInAnyTextFormat) {
  std::uint64_t seed = 0;
  for (const auto& [digits, is_fixed] :
       {std::pair{15, false}, {12, false}, {9, false}, {6, false}, {10, true}, {6, true}}) {
    for (const std::size_t row_count : {18, 5000}) {
      Problem<double> problem({row_count, 3}, ++seed);
      for (std::size_t row = 0; row < row_count; ++row) {
        problem.at(row, 3) = problem.at(row, 0) + 2 * problem.at(row, 1) + problem.at(row, 2) / 4;
        problem.at(row, 2) = round_as_text(1.8 * problem.at(row, 1) + 32, digits, is_fixed);
        problem.at(row, 1) = round_as_text(problem.at(row, 1), digits, is_fixed);
      }
      for (const std::size_t degree : {1, 2}) {
        SCOPED_TRACE(testing::Message()
                     << digits << " digits, seed " << seed << ", degree " << degree);
        const FitResult actual = fit(Engine(), problem.view(), {.degree = degree});
        const FitResult expected =
            fit(Engine(), select_first_features(problem, 2), {.degree = degree});
        ASSERT_EQ(actual.notices.size(), degree);
        EXPECT_TRUE(actual.notices[0].starts_with("x3 is a linear combination of x2,"));
        EXPECT_NEAR(actual.targets[0].mse / expected.targets[0].mse, 1, std::pow(10.0, 3 - digits));
        EXPECT_EQ(bits(actual.model().coefficients),
                  bits(fit(reference_engine(), ProblemSource(problem), {.degree = degree})
                           .model()
                           .coefficients));
      }
    }
  }
}

TEST(RoundedColumns, ExactOrInformativeDifferencesAreKept) {
  Random random(1);
  // The target is noise here, so only the columns' digits show that they are independent.
  auto integer_powers = tabulate({31, 4}, [&](double row, double column) {
    return column < 4 ? std::pow(1990 + row, column + 1) : random.next();
  });
  EXPECT_TRUE(fit(Engine(), integer_powers.view()).notices.empty());
  auto close_columns = tabulate({40, 2}, [&](double row, double column) {
    return column < 2 ? round_as_text(std::sin(row) + 1e-11 * random.next(), 15) : random.next();
  });
  EXPECT_TRUE(fit(Engine(), close_columns.view()).notices.empty());
  // A start and an end time that differ in their last digit only, which the target depends on.
  auto intervals = tabulate({40, 2}, [&](double row, double column) {
    const double duration = std::fmod(row, 2) / 1000;
    return column < 2 ? round_as_text(1.7e9 + 977.001 * row + column * duration, 13)
                      : 1000 * duration + random.next() / 10;
  });
  const FitResult result = fit(Engine(), intervals.view());
  EXPECT_TRUE(result.notices.empty());
  EXPECT_NEAR(result.model().coefficients[1], 1000, 100);
}

TEST(RoundedColumns, PricesThatDifferByAFewCentsAreIndependent) {
  auto prices = tabulate({12, 2}, [](double row, double column) {
    const double spread = (std::fmod(5 * row, 9) - 4) / 100;
    return column < 2 ? round_as_text(15648.33 + 7001.07 * row + column * spread, 7)
                      : 30 * spread + std::sin(row) / 4;
  });
  EXPECT_NEAR(fit(Engine(), prices.view()).model().coefficients[1], 30, 5);
}

TEST(Outliers, FillValuesThatMustCancelAreRefusedByRow) {
  const struct {
    Shape shape;
    std::vector<std::size_t> rows;
    std::vector<std::size_t> columns;
    FitOptions options = {};
  } cases[] = {{{30, 3}, {7}, {0, 1, 2}},
               {{30, 3}, {7, 8, 20}, {0, 2}},
               {{8, 4}, {1, 2, 3, 5, 6}, {0, 3}},
               {{30, 1}, {7}, {0, 1}},
               {{30, 1}, {7}, {0}, {.degree = 2}},
               {{30, 3}, {7}, {0, 1}, {.l2 = 0.1}},
               {{30, 3}, {7}, {0, 1}, {.l1 = 0.001}},
               {{30, 3}, {7}, {0, 1}, {.intercept = false}},
               {{30, 3}, {7}, {0, 1}, {.driver = Driver::full_batch}},
               {{2000, 3}, {700}, {0, 1}, {.driver = Driver::full_batch}},
               {{30000, 30}, {25000}, {3, 4}},
               {{30000, 30}, {7}, {3, 30}},
               {{12, 500}, {7}, {3, 4}, {.l2 = 0.1}},
               {{12, 2100}, {7}, {3, 4}, {.l1 = 0.1}},
               {{12, 2100}, {7}, {3, 4}, {.l2 = 0.1}}};
  for (const double fill_value : {1e20, -1e30, 9.96921e36}) {
    for (const auto& entry : cases) {
      SCOPED_TRACE(testing::Message() << fill_value << ", case " << &entry - cases);
      Problem<double> problem(entry.shape, 2);
      for (const std::size_t row : entry.rows) {
        for (const std::size_t column : entry.columns) {
          problem.at(row, column) = fill_value;
        }
      }
      expect_error<DataError>(
          "row " + std::to_string(entry.rows[0] + 1) + " (counting from 1)",
          [&] { fit(Engine(), problem.view(Storage::one_table), entry.options); });
    }
  }
}

TEST(Outliers, PeaksAboveTinyTailsAreNotOutliers) {
  for (const Shape& shape : {Shape{200, 60}, Shape{30, 2100}}) {
    for (const double height : {1.0, 1e4}) {
      const auto feature_count = static_cast<double>(shape.features);
      auto problem = tabulate(shape, [&](double row, double column) {
        const double x = row / static_cast<double>(shape.rows);
        const double distance = 15 * (x - column / feature_count);
        return column < feature_count ? height * std::exp(-distance * distance) : std::sin(5 * x);
      });
      const FitResult result = fit(Engine(), problem.view(), {.l2 = shape.rows == 30 ? 1e-6 : 0});
      EXPECT_LT(score(Engine(), problem.view(), result.model()).mse, 1e-6);
    }
  }
}

TEST(Outliers, IncrementalFitRefusesThemInAnyChunk) {
  for (const std::size_t row : {0, 700}) {
    Problem<double> problem({1000, 3}, 7);
    problem.at(row, 0) = problem.at(row, 2) = 1e20;
    const DatasetView<double> view = problem.view();
    IncrementalFit incremental(Engine(), {});
    incremental.add(view.row_range(0, 1));
    incremental.add(view.row_range(1, 499));
    incremental.add(view.row_range(500, 500));
    expect_error<DataError>(
        "row " + std::to_string(row + 1) + " (counting from 1): feature x1 is 1e+20",
        [&] { incremental.result(); });
  }
}

TEST(Outliers, AreFittedWhenDoubleCoefficientsReachTheLeastMse) {
  // A huge value in one column fits its row exactly, and leaves the column no other effect.
  Problem<double> problem({30, 4}, 3);
  for (std::size_t row = 0; row < 30; ++row) {
    problem.at(row, 2) = problem.at(row, 1);
  }
  const double expected =
      fit(Engine(), select_first_features(problem, 2).row_range(0, 29)).targets[0].mse * 29 / 30;
  problem.at(29, 3) = 1e20;
  const FitResult result = fit(Engine(), problem.view());
  EXPECT_NEAR(score(Engine(), problem.view(), result.model()).mse, expected, 1e-13);
  EXPECT_TRUE(result.notices.at(0).starts_with("x3 is a linear combination of x2,"));

  // In two columns, it forces opposite coefficients: a fit on their difference.
  Problem<double> two_columns({30, 2}, 4);
  auto difference = tabulate({29, 1}, [&](double row, double column) {
    const double* values = &two_columns.at(static_cast<std::size_t>(row), 0);
    return column == 0 ? values[0] - values[1] : values[2];
  });
  const double least_mse = fit(Engine(), difference.view()).targets[0].mse * 29 / 30;
  two_columns.at(29, 0) = two_columns.at(29, 1) = 1e10;
  const FitResult constrained = fit(Engine(), two_columns.view());
  EXPECT_NEAR(score(Engine(), two_columns.view(), constrained.model()).mse, least_mse, 1e-9);
  EXPECT_TRUE(constrained.notices.empty());
}

template <class T>
void expect_zero_weight_rows_have_no_effect() {
  // Every seventh row, and one whole leaf, has weight 0.
  Problem<T> finite({1500, 3, 1, true}, 5);
  Problem<T> invalid(finite.shape, finite.values);
  std::vector<T> kept_values;
  const std::array<T, 3> invalid_values{std::numeric_limits<T>::max(), NAN, -INFINITY};
  for (std::size_t row = 0; row < 1500; ++row) {
    if (row < 256 || finite.at(row, 4) == 0) {
      finite.at(row, 4) = invalid.at(row, 4) = 0;
      invalid.at(row, row % 4) = invalid_values[row % 3];
    } else {
      kept_values.insert(kept_values.end(), &finite.at(row, 0), &finite.at(row, 4) + 1);
    }
  }
  Problem<T> absent({kept_values.size() / 5, 3, 1, true}, kept_values);
  std::size_t case_index = 0;
  for (FitOptions options :
       std::vector<FitOptions>{{},
                               {.degree = 3},
                               {.l2 = 0.01, .l1 = 0.01},
                               {.driver = Driver::full_batch},
                               {.driver = Driver::mini_batch, .shuffle = Shuffle::none},
                               {.driver = Driver::sgd, .epochs = 20},
                               {.learning_rate = 0.1, .epochs = 20}}) {
    SCOPED_TRACE(case_index);
    const FitResult expected = fit(Engine(), absent.view(), options);
    const FitResult actual = fit(Engine(), invalid.view(storages[case_index++ % 6]), options);
    EXPECT_EQ(bits(actual), bits(fit(reference_engine(), ProblemSource(finite), options)));
    EXPECT_EQ(actual.rows - actual.zero_weight_rows, absent.shape.rows);
    const bool is_stochastic =
        options.driver == Driver::sgd || options.driver == Driver::mini_batch;
    expect_model(actual.model(), parameters_of(expected.model()), is_stochastic ? 0.01 : 1e-5);
    EXPECT_NEAR(score(Engine(), invalid.view(), actual.model()).mse, expected.targets[0].mse, 1e-4);
    if (const auto& errors = expected.targets[0].standard_errors) {
      EXPECT_NEAR(actual.targets[0].standard_errors.value().weights[0], errors->weights[0], 1e-15);
    }
    options.validation = 0.2;
    const bool is_exact = actual.settings.driver == Driver::automatic;
    EXPECT_EQ(bits(fit(Engine(), invalid.view(), options)),
              bits(fit(Engine(), is_exact ? absent.view() : finite.view(), options)));
  }

  IncrementalFit incremental(Engine(), {.degree = 2});
  incremental.add(invalid.view().row_range(0, 100));
  incremental.add(invalid.view().row_range(100, 1400));
  expect_model(incremental.result().model(),
               parameters_of(fit(Engine(), absent.view(), {.degree = 2}).model()), 1e-14);

  const Parameters point = Random(1).parameters(3);
  EXPECT_EQ(mse(Engine(), invalid.view(), point), mse(Engine(), finite.view(), point));
  invalid.at(1499, 1) = NAN;
  expect_error<DataError>("row 1500 (counting from 1): feature x2 is NaN",
                          [&] { fit(Engine(), invalid.view()); });
}

TEST(ZeroWeights, RowsHaveNoEffectWhateverTheyHold) {
  expect_zero_weight_rows_have_no_effect<double>();
  expect_zero_weight_rows_have_no_effect<float>();
}

TEST(ZeroWeights, UnmaskedWindowsOfBatchesKeepTheirRows) {
  // Several windows, of which only the first has a masked row. A weight of 1e-300 is not masked,
  // and changes no sum.
  Problem<double> problem({9000, 100, 1, true}, 6);
  for (std::size_t row = 0; row < 9000; ++row) {
    problem.at(row, 101) = row == 3 ? 1e-300 : 1;
  }
  const FitOptions options{
      .learning_rate = 0.01, .epochs = 1, .batch_size = 100, .shuffle = Shuffle::none};
  const Bits expected = bits(fit(Engine(), problem.view(Storage::one_table), options));
  problem.at(3, 101) = 0;
  EXPECT_EQ(bits(fit(Engine(), problem.view(Storage::one_table), options)), expected);
}

}  // namespace
}  // namespace isograd::test
