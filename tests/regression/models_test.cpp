#include <isograd/error.hpp>

#include "support/fits.hpp"

// Penalties, row weights, several targets and fitting chunk by chunk.
namespace isograd::test {
namespace {

Problem<double> penalty_problem(std::size_t features, bool weighted) {
  const auto x = [](double i, double j) {
    return std::fmod(i * (7 + 4 * j) + i * i * j + 3 * j * j, 29) / 4 * (j + 1) + 10 * j;
  };
  return tabulate({60, features, 1, weighted}, [&](double i, double j) {
    const double y = 2 * x(i, 0) - 0.5 * x(i, 1) + 0.05 * x(i, 3) + std::fmod(i * i * 5, 17) / 4;
    const double past = j - static_cast<double>(features);
    return past < 0 ? x(i, j) : (past == 0 ? y : 1 + std::fmod(i, 3));
  });
}

// From scikit-learn's Ridge, Lasso, ElasticNet and LinearRegression, with alpha as in
// docs/drivers.md.
TEST(Models, PenaltiesAndWeightsAgreeWithScikitLearn) {
  const struct {
    FitOptions options;
    bool weighted;
    Parameters expected;
  } cases[] = {
      {{.l2 = 0.7},
       false,
       {{1.6736400108556884, -0.45694641166123146, 0.04785187573308056, 0.03363605418152146,
         0.01279330807972456, -0.0003953013233384539},
        1.0437151542373218}},
      {{.l1 = 3},
       false,
       {{1.587318921038424, -0.3608746245230778, 0.002337151574503696, 0.0, 0.008474234459637128,
         -0.0},
        3.0411384947001117}},
      {{.loss = Loss::half_mse, .l2 = 0.35, .l1 = 1.5},
       false,
       {{1.3482244247375126, -0.3251849412738468, 0.02123947893693155, 0.0, 0.009098904666189744,
         -0.012866993405796355},
        3.5940793263022086}},
      {{},
       true,
       {{2.009234464498126, -0.5084537996779995, 0.01717956137091181, 0.050251371416429325,
         0.022835575410260198, 0.012667679441290713},
        -0.6412057135412881}},
      {{.l2 = 0.7},
       true,
       {{1.6798642831003003, -0.4507234455433141, 0.043823680405913, 0.03124178053433098,
         0.025986881807966676, -0.00419997745769593},
        0.6594110492506888}},
      {{.l2 = 0.7, .degree = 3},
       false,
       {{0.23499516108562013, 0.3417698562446291, -0.01684768940871225}, -1.4281444351672632}},
      {{.l1 = 3, .degree = 3}, false, {{0.0, 0.25649581840855523, 0.0}, -0.6993601890720931}}};
  for (const auto& entry : cases) {
    Problem<double> problem =
        penalty_problem(entry.expected.weights.size() / entry.options.degree, entry.weighted);
    for (const Driver driver : all_drivers) {
      FitOptions options = entry.options;
      options.driver = driver;
      const bool exact = driver == Driver::automatic || driver == Driver::full_batch;
      if (!exact && options.degree > 1) {
        continue;
      }
      SCOPED_TRACE(name(driver));
      const Model model = fit(Engine(), problem.view(), options).model();
      expect_model(model, entry.expected,
                   driver == Driver::automatic ? 1e-11 : (exact ? 1e-6 : 0.15));
      for (std::size_t term = 0; exact && term < model.coefficients.size(); ++term) {
        EXPECT_EQ(model.coefficients[term] == 0, entry.expected.weights[term] == 0);
      }
    }
  }
}

TEST(Models, LassoMeetsItsOptimalityConditions) {
  for (const Shape& shape :
       {Shape{20, 50}, Shape{40000, 30}, Shape{100, 12}, Shape{20, 2100, 1, true}}) {
    Problem<double> problem(shape, 1);
    for (std::size_t row = 0; shape.rows == 100 && row < shape.rows; ++row) {
      problem.at(row, 5) = problem.at(row, 2);
    }
    for (const double l1 : {1e-6, 0.03, 0.4}) {
      const Parameters answer = parameters_of(fit(Engine(), problem.view(), {.l1 = l1}).model());
      Parameters gradient;
      mse_gradient(Engine(), problem.view(Storage::one_table), answer, gradient);
      for (std::size_t j = 0; j < shape.features; ++j) {
        const double pull = answer.weights[j] == 0 ? 0 : std::copysign(l1, answer.weights[j]);
        EXPECT_NEAR(gradient.weights[j], -pull, 1e-12 + (pull == 0 ? l1 : 0));
      }
    }
  }
}

TEST(Models, AWideLassoIsThatOfTheColumnsThatItKeeps) {
  Problem<float> problem({300, 1100, 2}, 12);
  for (std::size_t row = 0; row < 300; ++row) {
    problem.at(row, 1100) = 3 * problem.at(row, 1) * problem.at(row, 1) + problem.at(row, 1000) / 8;
    problem.at(row, 1101) = 5 - problem.at(row, 0);
  }
  const DatasetView<float> view = problem.view(Storage::one_table);
  const FitOptions options{.l2 = 0.01, .l1 = 0.15, .degree = 2};
  const FitResult wide = fit(Engine(), view, options);
  const FitResult narrow =
      fit(Engine(), DatasetView<float>{view.x.column_range(0, 2), view.y}, options);
  EXPECT_EQ(wide.settings.solver, "working set");
  for (std::size_t target = 0; target < 2; ++target) {
    Parameters expected = parameters_of(narrow.model(target));
    expected.weights.resize(2200);
    expect_model(wide.model(target), expected, 1e-13);
    EXPECT_NEAR(wide.targets[target].mse, narrow.targets[target].mse, 1e-13);
  }
  EXPECT_EQ(bits(fit(reference_engine(), ProblemSource(problem), options)), bits(wide));
}

TEST(Models, WeightsActAsRepeatsAndZerosAsAbsence) {
  Problem<double> weighted({50, 3, 1, true}, 2);
  std::vector<double> repeated;
  for (std::size_t row = 0; row < 50; ++row) {
    weighted.at(row, 4) = static_cast<double>(row % 4);
    weighted.at(row, 0) *= row % 4 == 0 ? 1e12 : 1;
    for (std::size_t copy = 0; copy < row % 4; ++copy) {
      repeated.insert(repeated.end(), &weighted.at(row, 0), &weighted.at(row, 4));
    }
  }
  Problem<double> plain({repeated.size() / 4, 3}, repeated);
  for (const FitOptions& options :
       std::vector<FitOptions>{{}, {.degree = 2}, {.driver = Driver::full_batch}}) {
    const FitResult actual = fit(Engine(), weighted.view(), options);
    const FitResult expected = fit(Engine(), plain.view(), options);
    expect_model(actual.model(), parameters_of(expected.model()),
                 options.driver == Driver::automatic ? 1e-15 : 1e-8);
    EXPECT_NEAR(actual.targets[0].r_squared.value_or(NAN),
                expected.targets[0].r_squared.value_or(NAN), 1e-14);
  }
}

TEST(Models, SeveralTargetsGiveTheFitsOfEach) {
  Problem<double> problem({30000, 25, 3}, 6);
  const DatasetView<double> view = problem.view(Storage::one_table);
  for (const Driver driver : {Driver::automatic, Driver::full_batch}) {
    const FitResult together = fit(Engine(), view, {.driver = driver, .l2 = 0.01});
    for (std::size_t target = 0; target < 3; ++target) {
      const FitResult alone =
          fit(Engine(), DatasetView<double>{view.x, view.y.column_range(target, 1)}, {.l2 = 0.01});
      expect_model(together.model(target), parameters_of(alone.model()), 1e-8);
      EXPECT_NEAR(together.targets[target].r_squared.value_or(NAN),
                  alone.targets[0].r_squared.value_or(NAN), 1e-8);
    }
  }
}

TEST(Models, ChunkByChunkGivesTheWholeFit) {
  Problem<double> problem({1000, 3, 1, true}, 7);
  const DatasetView<double> view = problem.view(Storage::one_table);
  for (const FitOptions& options :
       std::vector<FitOptions>{{}, {.degree = 4}, {.l2 = 0.1, .l1 = 0.1}}) {
    IncrementalFit incremental(Engine(), options);
    EXPECT_THROW(incremental.result(), ArgumentError);
    for (std::size_t first = 0, size = 1; first < 1000; first += size, size *= 3) {
      incremental.add(view.row_range(first, std::min(size, 1000 - first)));
    }
    Problem<double> spoilt({5, 3, 1, true}, 8);
    spoilt.at(2, 0) = NAN;
    EXPECT_THROW(incremental.add(spoilt.view()), DataError);
    EXPECT_THROW(incremental.add(Problem<double>({5, 4, 1, true}, 8).view()), ArgumentError);
    const FitResult whole = fit(Engine(), view, options);
    EXPECT_EQ(incremental.result().rows, 1000U);
    expect_model(incremental.result().model(), parameters_of(whole.model()), 1e-15);
    EXPECT_NEAR(incremental.result().targets[0].mse, whole.targets[0].mse, 1e-15);
  }
}

TEST(Models, ThousandsOfTargetsAreEachFittedExactly) {
  const auto value = [](double row, double column) {
    const double x = std::fmod(row * row, 11);
    return column < 2 ? x + column * row : column * x - row;
  };
  Problem<double> problem = tabulate({12, 2, 2100}, value);
  const FitResult result = fit(Engine(), problem.view(Storage::one_table));
  ASSERT_EQ(result.targets.size(), 2100U);
  for (std::size_t target = 0; target < 2100; ++target) {
    expect_model(result.model(target), {{static_cast<double>(target) + 3, -1}, 0}, 1e-11);
  }
  EXPECT_TRUE(result.targets.back().standard_errors);
}

TEST(Models, SortedChunksInAnyUnitGiveTheWholeFit) {
  const std::pair<double, FitOptions> cases[] = {{1e-200, {}},
                                                 {1e200, {.intercept = false}},
                                                 {1e-12, {.degree = 14}},
                                                 {1, {.degree = 20, .intercept = false}},
                                                 {1, {.l2 = 0.01, .degree = 5}}};
  for (const auto& entry : cases) {
    Problem<double> problem = tabulate({300, 1, 1, true}, [&](double row, double column) {
      return column == 0 ? row * entry.first : (column == 1 ? std::sin(row / 25) : 1 + row * row);
    });
    const DatasetView<double> view = problem.view();
    IncrementalFit incremental(Engine(), entry.second);
    for (std::size_t row = 0; row < 300; ++row) {
      incremental.add(view.row_range(row, 1));
    }
    const std::vector<double> expected =
        predictions(view, fit(Engine(), view, entry.second).model());
    const std::vector<double> actual = predictions(view, incremental.result().model());
    for (std::size_t row = 0; row < 300; row += 13) {
      EXPECT_NEAR(actual[row], expected[row], 1e-11) << "degree " << entry.second.degree;
    }
  }
}

}  // namespace
}  // namespace isograd::test
