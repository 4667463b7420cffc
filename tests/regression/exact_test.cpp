#include <sstream>

#include <isograd/error.hpp>
#include <isograd/synthetic.hpp>

#include "support/fits.hpp"

namespace isograd::test {
namespace {

TEST(Exact, BundledTablesGiveTheirLeastSquares) {
  const struct {
    const char* file;
    Parameters expected;
    double mse;
  } cases[] = {{"line30.csv", {{2.19428484683}, 4.96413507828}, 6.21453904396},
               {"falling40.csv", {{-1.55437196853}, 20.0713829517}, 4.53498615601},
               {"steep50.csv", {{5.13468569719}, -9.80054545555}, 15.9189523342},
               {"flat60.csv", {{0.0213449124797}, 4.28524764688}, 15.7492976595},
               {"line28.csv", {{1.75678070991}, 0.465193118802}, 0.897684153643},
               {"down40.csv", {{-1.92534357626}, 8.04056900725}, 0.73759601606},
               {"parabola50.csv", {{-2.05168937317}, 5.74184530111}, 20.4415046078},
               {"parabola50.csv", {{-2.05168937317, 1.51896768049}, 0.998946217144}, 2.4670351609}};
  for (const auto& entry : cases) {
    const FitResult result = fit(Engine(), bundled_problem(entry.file).view(),
                                 {.degree = entry.expected.weights.size()});
    EXPECT_EQ(result.status, Status::converged);
    expect_model(result.model(), entry.expected, 1e-11);
    EXPECT_NEAR(result.targets[0].mse / entry.mse, 1, 1e-10);
  }
}

TEST(Exact, PerfectFitsAreExact) {
  const FitResult line =
      fit(Engine(), Problem<double>({3, 1}, std::vector<double>{1, 3, 2, 5, 3, 7}).view());
  expect_model(line.model(), {{2}, 1}, 0);
  EXPECT_EQ(line.targets[0].mse, 0);
  EXPECT_EQ(line.targets[0].r_squared, 1);
  auto square =
      tabulate({7, 1}, [](double row, double column) { return column == 0 ? row : 3 * row * row; });
  expect_model(fit(Engine(), square.view(), {.degree = 3}).model(), {{0, 3, 0}, 0}, 0);
  auto offset = tabulate({3000, 1}, [](double row, double column) {
    return column == 0 ? 4.2e9 + 200 * row : 3 + 0.5 * row;
  });
  expect_model(fit(Engine(), offset.view()).model(), {{0.0025}, 3 - 1.05e7}, 0);
}

struct Certified {
  std::vector<long double> estimates;
  std::vector<long double> deviations;
  std::vector<double> rows;
};

// Parameter lines start with B0, B1, …; the data follows line 60, with y first.
Certified read_nist(const std::string& name, std::size_t features) {
  std::ifstream file(public_data("nist-linear") / (name + ".dat"));
  Certified certified;
  std::string line;
  for (int number = 1; number <= 60 && std::getline(file, line); ++number) {
    std::istringstream words(line);
    std::string label;
    long double estimate = 0;
    long double deviation = 0;
    if (words >> label >> estimate >> deviation && label[0] == 'B') {
      certified.estimates.push_back(estimate);
      certified.deviations.push_back(deviation);
    }
  }
  for (double y = 0; file >> y; certified.rows.push_back(y)) {
    for (std::size_t feature = 0; feature < features; ++feature) {
      file >> certified.rows.emplace_back();
    }
  }
  return certified;
}

double worst_digits(Parameters actual, const std::vector<long double>& certified) {
  if (actual.intercept) {
    actual.weights.insert(actual.weights.begin(), *actual.intercept);
  }
  EXPECT_EQ(actual.weights.size(), certified.size());
  long double worst = 1e-15;
  for (std::size_t index = 0; index < certified.size(); ++index) {
    const long double error = std::abs(actual.weights.at(index) - certified[index]);
    worst = std::max(worst, certified[index] == 0 ? error : error / std::abs(certified[index]));
  }
  return static_cast<double>(-std::log10(worst));
}

TEST(Exact, NistSetsHaveTheDigitsOfAnExactSolve) {
  SKIP_WITHOUT_PUBLIC_DATA();
  const struct {
    const char* name;
    std::size_t features;
    std::size_t degree;
    double digits;
  } cases[] = {{"Norris", 1, 1, 14.1}, {"Pontius", 1, 2, 13.5}, {"Longley", 6, 1, 14.6},
               {"Wampler1", 1, 5, 15}, {"Wampler4", 1, 5, 15},  {"Filip", 1, 10, 14.0},
               {"NoInt1", 1, 1, 14.7}};
  for (const auto& entry : cases) {
    const Certified certified = read_nist(entry.name, entry.features);
    Problem<double> problem({certified.rows.size() / (entry.features + 1), entry.features},
                            certified.rows);
    const FitResult result =
        fit(Engine(), problem.view(),
            {.degree = entry.degree, .intercept = certified.estimates.size() > 1});
    EXPECT_GE(worst_digits(parameters_of(result.model()), certified.estimates), entry.digits - 0.1)
        << entry.name;
    EXPECT_GE(worst_digits(result.targets[0].standard_errors.value_or(Parameters{}),
                           certified.deviations),
              13)
        << entry.name;
  }
}

TEST(Exact, FilipsPowersAsPlainColumnsKeepWhatTheirRoundingLeaves) {
  SKIP_WITHOUT_PUBLIC_DATA();
  const Certified certified = read_nist("Filip", 1);
  // Repeating the rows changes no coefficient, but makes the fit try moments in double first.
  for (const std::size_t copies : {1, 2000}) {
    auto problem = tabulate({82 * copies, 10}, [&](double row, double column) {
      const double* own = &certified.rows[static_cast<std::size_t>(row) % 82 * 2];
      return column == 10 ? own[1] : std::pow(own[0], column + 1);
    });
    const FitResult result = fit(Engine(), problem.view());
    EXPECT_GE(worst_digits(parameters_of(result.model()), certified.estimates), 7.5);
    EXPECT_TRUE(result.notices.empty());
  }
}

template <class T>
void expect_units_do_not_matter(std::size_t rows, double tolerance) {
  Problem<T> plain({rows, 20}, 3);
  Problem<T> scaled(plain.shape, plain.values);
  for (std::size_t row = 0; row < rows; ++row) {
    scaled.at(row, 0) *= static_cast<T>(1e20);
    scaled.at(row, 1) *= static_cast<T>(1e-25);
  }
  const auto expected = predictions(plain.view(), fit(Engine(), plain.view()).model());
  const auto actual = predictions(scaled.view(), fit(Engine(), scaled.view()).model());
  for (std::size_t row = 0; row < rows; row += 97) {
    EXPECT_NEAR(actual[row], expected[row], tolerance);
  }
}

TEST(Exact, UnitsDoNotChangePredictions) {
  expect_units_do_not_matter<double>(100, 1e-14);
  expect_units_do_not_matter<double>(50000, 1e-14);
  expect_units_do_not_matter<float>(50000, 1e-6);
  const auto curve = [](double unit, double offset) {
    auto problem = tabulate({351, 1}, [&](double row, double column) {
      return column == 0 ? offset + (170 + row) * unit : std::sin(row / 40);
    });
    return predictions(problem.view(), fit(Engine(), problem.view(), {.degree = 9}).model());
  };
  const std::vector<double> expected = curve(1, 0);
  for (const auto& actual : {curve(1e-9, 0), curve(1e12, 0), curve(1, 4.2e9)}) {
    for (std::size_t row = 0; row < expected.size(); row += 10) {
      EXPECT_NEAR(actual[row], expected[row], 1e-13);
      EXPECT_NEAR(actual[row], std::sin(static_cast<double>(row) / 40), 5e-3);
    }
  }
}

TEST(Exact, ColumnsThatChangeAfterTheFirstRowsAreStillFitted) {
  for (const double late_unit : {1e-200, 1.0, 1e200}) {
    auto problem = tabulate({3000, 2}, [&](double row, double column) {
      const double late = row < 2000 ? 0 : std::fmod(row, 7);
      const double early = row < 2000 ? 1e-300 * std::fmod(row, 3) : std::fmod(row, 5);
      return column == 0 ? late * late_unit : (column == 1 ? early : 1 + 2 * late - early);
    });
    const Model model = fit(Engine(), problem.view()).model();
    EXPECT_NEAR(model.coefficients[0] * late_unit, 2, 1e-14);
    EXPECT_NEAR(model.coefficients[1], -1, 1e-14);
  }
}

TEST(Exact, DependentColumnsGiveTheLeastMseAndANotice) {
  for (const std::size_t rows : {40, 400000}) {
    Problem<double> problem({rows, 6}, 4);
    for (std::size_t row = 0; row < rows; ++row) {
      problem.at(row, 3) = 0.1;
      problem.at(row, 4) = problem.at(row, 2);
      problem.at(row, 5) = 0.3 * problem.at(row, 0) - 7 * problem.at(row, 1) + 100;
    }
    const DatasetView<double> view = problem.view(Storage::one_table);
    const FitResult result = fit(Engine(), view, {.feature_names = {"a", "b", "c", "d", "e", "f"}});
    const FitResult independent =
        fit(Engine(), DatasetView<double>{view.x.column_range(0, 3), view.y});
    EXPECT_NEAR(score(Engine(), view, result.model()).mse, independent.targets[0].mse, 1e-13);
    EXPECT_EQ(result.model().coefficients[3], 0);
    EXPECT_NEAR(result.model().coefficients[4], independent.model().coefficients[2] / 2, 1e-13);
    const Parameters& errors = result.targets[0].standard_errors.value();
    EXPECT_TRUE(
        std::ranges::all_of(errors.weights, [](double error) { return std::isnan(error); }));
    ASSERT_EQ(result.notices.size(), 3U);
    EXPECT_TRUE(result.notices[0].starts_with("d is constant"));
    EXPECT_TRUE(result.notices[1].starts_with("e is a linear combination of c,"));
    EXPECT_TRUE(result.notices[2].starts_with("f is a linear combination of a, b,"));
  }
}

TEST(Exact, NoDriverFitsWhatIsOnlyRounding) {
  // The second feature is 0.3 or its neighbour 0.1 + 0.2, and the first has two values.
  auto problem = tabulate({600, 2}, [](double row, double column) {
    const double level = std::fmod(row, 2) == 0 ? 0.1 : 0.7;
    const double step = std::fmod(row, 3);
    return column == 0 ? level : (column == 1 ? (step == 0 ? 0.3 : 0.1 + 0.2) : 5 * level + step);
  });
  const DatasetView<double> both = problem.view(Storage::one_table);
  const DatasetView<double> first{both.x.column_range(0, 1), both.y};
  EXPECT_TRUE(fit(Engine(), both).notices.at(0).starts_with("x2 is constant"));
  for (const Driver driver : all_drivers) {
    const double tolerance = driver == Driver::sgd ? 0.05 : 1e-3;
    expect_model(fit(Engine(), both, {.driver = driver}).model(), {{5, 0}, 1}, tolerance);
    const Model curve = fit(Engine(), first, {.driver = driver, .degree = 4}).model();
    EXPECT_NEAR(score(Engine(), first, curve).mse, 2.0 / 3, tolerance / 10) << name(driver);
  }
}

TEST(Exact, PowersOfAnIndicatorStayAtZero) {
  auto problem = tabulate({20, 2}, [](double row, double column) {
    const double indicator = std::fmod(row, 2);
    return column == 0 ? row : (column == 1 ? indicator : 1 + row * row + 5 * indicator);
  });
  const FitResult result = fit(Engine(), problem.view(), {.degree = 3});
  expect_model(result.model(), {{0, 1, 0, 5, 0, 0}, 1}, 0);
  EXPECT_TRUE(result.notices.empty());

  // Any other two values give the same fit, with notices.
  for (std::size_t row = 0; row < 20; ++row) {
    problem.at(row, 1) += 1;
  }
  const FitResult shifted = fit(Engine(), problem.view(), {.degree = 3});
  expect_model(shifted.model(), {{0, 1, 0, 5, 0, 0}, -4}, 0);
  ASSERT_EQ(shifted.notices.size(), 2U);
  EXPECT_TRUE(shifted.notices[1].starts_with("x2^3 adds nothing"));
}

TEST(Exact, MoreFeaturesThanRowsAreFittedExactly) {
  for (const std::size_t features : {30, 500, 100000}) {
    const Dataset<double> data =
        Synthetic<double>({.rows = 12, .features = features}).store(Engine());
    const FitResult result = fit(Engine(), data);
    EXPECT_EQ(result.status, Status::converged);
    EXPECT_GT(score(Engine(), data, result.model()).r_squared, 1 - 1e-15);
    EXPECT_EQ(result.notices.empty(), result.settings.solver == "conjugate gradients");
  }
}

TEST(Exact, WideDataTakesConjugateGradientsOnlyWhenTheyAreFaster) {
  const Dataset<double> easy = Synthetic<double>({.rows = 30000, .features = 480}).store(Engine());
  const FitResult iterated = fit(Engine(), easy);
  const FitResult direct = fit(Engine(), easy, {.standard_errors = true});
  EXPECT_EQ(iterated.settings.solver, "conjugate gradients");
  EXPECT_EQ(direct.settings.solver, "refined moments");
  expect_model(iterated.model(), parameters_of(direct.model()), 1e-11);
  EXPECT_NEAR(iterated.targets[0].mse, direct.targets[0].mse, 1e-14);
  EXPECT_EQ(fit(Engine(), easy.view.row_range(0, 600)).settings.solver, "refined moments");
}

TEST(Exact, AConstantTargetAndASingleRowFitExactlyWithNoRSquared) {
  for (const std::size_t rows : {1, 9}) {
    auto problem = tabulate({rows, 2}, [](double row, double column) {
      return column == 2 ? 0.1 : std::pow(row + 2, column + 1);
    });
    for (const Driver driver : all_drivers) {
      const FitResult result = fit(Engine(), problem.view(), {.driver = driver});
      expect_model(result.model(), {{0, 0}, 0.1}, 0);
      EXPECT_EQ(result.targets[0].mse, 0);
      EXPECT_FALSE(result.targets[0].r_squared);
    }
  }
}

TEST(Exact, BadValuesAreNamedByEveryDriver) {
  const struct {
    std::size_t column;
    double value;
    const char* message;
  } cases[] = {{1, NAN, "row 1501 (counting from 1): feature x2 is NaN"},
               {2, INFINITY, "row 1501 (counting from 1): the target is infinite"},
               {3, -1, "row 1501 (counting from 1): the weight is negative"}};
  for (const auto& entry : cases) {
    Problem<double> problem({2000, 2, 1, entry.column == 3}, 5);
    problem.at(1500, entry.column) = entry.value;
    for (const FitOptions& options : std::vector<FitOptions>{
             {},
             {.degree = 2},
             {.validation = 0.3},
             {.driver = Driver::full_batch},
             {.driver = Driver::sgd},
             {.learning_rate = 0.1, .epochs = 1},
             {.learning_rate = 0.1, .epochs = 1, .batch_size = 1, .score = false}}) {
      expect_error<DataError>(entry.message, [&] { fit(Engine(), problem.view(), options); });
    }
  }
}

// Two columns, such as a start and an end, whose gap is tiny beside them. The target is the second.
template <class T>
void expect_the_gap_is_found(const Shape& shape, double size) {
  Problem<T> problem(shape, 9);
  for (std::size_t row = 0; row < shape.rows; ++row) {
    problem.at(row, 0) *= static_cast<T>(size);
    problem.at(row, shape.features) = problem.at(row, 1) += problem.at(row, 0);
    // Few columns vary, so that conjugate gradients seem to finish at once.
    std::fill(&problem.at(row, 5), &problem.at(row, shape.features), T{1});
  }
  const Model model = fit(Engine(), problem.view(Storage::one_table)).model();
  EXPECT_NEAR(model.coefficients[0], 0, 1e-6);
  EXPECT_NEAR(model.coefficients[1], 1, 1e-6);
}

TEST(Exact, WideDataHidesNoValleyBesideALargeTarget) {
  for (const Shape& shape : {Shape{500, 400}, Shape{50, 2100}}) {
    expect_the_gap_is_found<double>(shape, 1e8);
    expect_the_gap_is_found<float>(shape, 1e4);
  }
}

// Each row is a smooth curve, as a spectrum is, so neighbouring columns are all but equal.
template <class T>
void expect_spectra_are_fitted_exactly(std::size_t features) {
  constexpr std::size_t rows = 40;
  const std::vector<double> targets = Random(10).values(rows);
  const auto last = static_cast<double>(features);
  Problem<T> problem = tabulate<T>({rows, features}, [&](double row, double column) {
    const double distance = (column / last * rows - row) / 2.2;
    return column == last ? targets[static_cast<std::size_t>(row)] : 1 / (1 + distance * distance);
  });
  const DatasetView<T> view = problem.view(Storage::one_table);
  EXPECT_LT(score(Engine(), view, fit(Engine(), view).model()).mse, 1e-16) << features;
}

TEST(Exact, IllConditionedWideDataIsFittedExactly) {
  for (const std::size_t features : {300, 2100}) {
    expect_spectra_are_fitted_exactly<double>(features);
    expect_spectra_are_fitted_exactly<float>(features);
  }
}

TEST(Exact, ScoresHoldAndLostCoefficientsAreRefusedAtTheEdgesOfDouble) {
  Problem<double> plain({50, 1}, 11);
  const double expected = fit(Engine(), plain.view()).targets[0].r_squared.value_or(NAN);
  const auto scaled = [&](double x_unit, double y_unit) {
    return tabulate(plain.shape, [&](double row, double column) {
      return plain.at(static_cast<std::size_t>(row), static_cast<std::size_t>(column)) *
             (column == 0 ? x_unit : y_unit);
    });
  };
  for (const double unit : {1e-200, 1e200}) {
    for (const Driver driver : all_drivers) {
      Problem<double> problem = scaled(1, unit);
      const FitResult result = fit(Engine(), problem.view(), {.driver = driver});
      EXPECT_NEAR(result.targets[0].r_squared.value_or(NAN), expected, 1e-3);
      EXPECT_NEAR(score(Engine(), problem.view(), result.model()).r_squared.value_or(NAN), expected,
                  1e-3);
      expect_error<DataError>("out of the range", [&] {
        fit(Engine(), scaled(1 / unit, unit).view(), {.driver = driver});
      });
    }
  }
}

}  // namespace
}  // namespace isograd::test
