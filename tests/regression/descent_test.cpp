#include <isograd/error.hpp>
#include <isograd/synthetic.hpp>

#include "support/fits.hpp"

namespace isograd::test {
namespace {

struct TextbookRun {
  Problem<double> problem;
  FitOptions options;
  Parameters expected;
  double first_loss;
  double last_loss;
};

TEST(Descent, TextbookRunsGiveTheirValues) {
  TextbookRun runs[] = {{bundled_problem("line28.csv"),
                         {.learning_rate = 0.01, .epochs = 400},
                         {{1.7641837349817386}, 0.41481989725224205},
                         128.9153965567907,
                         0.8981375496469589},
                        {bundled_problem("down40.csv"),
                         {.learning_rate = 0.02, .epochs = 2000},
                         {{-1.9253435312618314}, 8.040568852248521},
                         17.385082626050075,
                         0.7375960160596591},
                        {{{3, 2}, std::vector<double>{1, 2, 3, 3, 4, 7, 5, 6, 11}},
                         {.learning_rate = 0.01, .epochs = 100, .loss = Loss::half_mse},
                         {{0.8810797149807224, 1.0566053765340624}, 0.175525661553341},
                         29.833333333333332,
                         0.006230469280451582}};
  for (TextbookRun& run : runs) {
    for (const GradientMethod method :
         {GradientMethod::stream, GradientMethod::moments, GradientMethod::numerical}) {
      run.options.gradient = method;
      run.options.history = true;
      const FitResult result = fit(Engine(), run.problem.view(), run.options);
      const double tolerance = method == GradientMethod::numerical ? 1e-10 : 1e-12;
      EXPECT_EQ(result.status, Status::completed);
      expect_model(result.model(), run.expected, tolerance);
      ASSERT_EQ(result.history.size(), run.options.epochs.value_or(0) + 1);
      EXPECT_NEAR(result.history.front().value, run.first_loss, 1e-12 * run.first_loss);
      EXPECT_NEAR(result.history.end()[-2].value, run.last_loss, tolerance);
    }
  }
}

TEST(Descent, AGivenRateConvergesOrDivergesTruthfully) {
  Problem<double> line = bundled_problem("line30.csv");
  const FitResult textbook =
      fit(Engine(), line.view(), {.learning_rate = 0.001, .tolerance = 1e-6});
  EXPECT_EQ(textbook.status, Status::converged);
  EXPECT_NEAR(static_cast<double>(textbook.steps), 28500, 300);
  expect_model(fit(Engine(), line.view(), {.learning_rate = 0.001}).model(),
               {{2.19428484683}, 4.96413507828}, 1e-7);
  EXPECT_EQ(fit(Engine(), line.view(), {.learning_rate = 0.1, .decay = 0.01}).status,
            Status::diverged);
  EXPECT_EQ(fit(Engine(), line.view(), {.learning_rate = 1e-9}).status, Status::max_steps);
  for (const Driver driver : {Driver::full_batch, Driver::mini_batch, Driver::sgd}) {
    const FitResult result = fit(Engine(), line.view(), {.driver = driver, .learning_rate = 0.1});
    EXPECT_EQ(result.status, Status::diverged) << name(driver);
    EXPECT_THROW(result.model(), Error);
  }
}

TEST(Descent, DecreasingRateRecoversFromGrowth) {
  Problem<double> line = bundled_problem("line30.csv");
  const FitResult result =
      fit(Engine(), line.view(),
          {.learning_rate = 0.05, .tolerance = 1e-6, .decay = 0.01, .history = true});
  ASSERT_EQ(result.status, Status::converged) << result.message;
  EXPECT_NEAR(static_cast<double>(result.steps), 28910, 1500);
  expect_model(result.model(), {{2.19428484683}, 4.96413507828}, 1e-5);
  EXPECT_NEAR(std::ranges::max(result.history, {}, &HistoryRow::value).value, 4e30, 1e30);

  Parameters expected{{0.0}, 0.0};
  Parameters gradient;
  const Engine engine({.threads = 1});
  for (std::uint64_t step = 0; step < 300; ++step) {
    mse_gradient(engine, line.view(), expected, gradient);
    const double rate = 0.05 / (1 + 0.01 * static_cast<double>(step));
    expected.weights[0] -= rate * gradient.weights[0];
    *expected.intercept -= rate * *gradient.intercept;
  }
  EXPECT_EQ(result.history[300].parameters,
            (std::vector{expected.weights[0], *expected.intercept}));
}

TEST(Descent, DecreasingRateRecoversOnBatchesAndWithValidation) {
  Problem<double> line = bundled_problem("line30.csv");
  const FitOptions batches{.learning_rate = 0.05,
                           .epochs = 5000,
                           .batch_size = 15,
                           .shuffle = Shuffle::none,
                           .decay = 0.01,
                           .history = true};
  const FitOptions validated{
      .learning_rate = 0.05, .epochs = 5000, .decay = 0.02, .validation = 0.2, .history = true};
  for (const FitOptions& options : {batches, validated}) {
    const FitResult result = fit(Engine(), line.view(), options);
    ASSERT_TRUE(has_answer(result.status)) << result.message;
    EXPECT_GT(std::ranges::max(result.history, {}, &HistoryRow::value).value, 1e15);
    // The least MSE is 6.21, and the MSE at the start is 303.
    EXPECT_LT(result.targets[0].mse, 15);
  }
}

TEST(Descent, AShortLastBatchTakesItsOwnMean) {
  // From zero, the batch {1, 2} has gradient −5 and the batch {3} then has −9.
  Problem<double> problem({3, 1}, std::vector<double>{1, 1, 2, 2, 3, 3});
  const FitResult result = fit(Engine(), problem.view(),
                               {.learning_rate = 0.1,
                                .epochs = 1,
                                .batch_size = 2,
                                .shuffle = Shuffle::none,
                                .intercept = false});
  EXPECT_EQ(result.steps, 2U);
  expect_model(result.model(), {{0.5 + 0.9}}, 1e-15);
}

template <class T>
void expect_every_driver_near_the_optimum(Problem<T> problem, FitOptions options = {}) {
  const double best = fit(Engine(), problem.view(), options).targets[0].mse;
  for (const Driver driver : {Driver::full_batch, Driver::mini_batch, Driver::sgd}) {
    options.driver = driver;
    const FitResult result = fit(Engine(), problem.view(), options);
    const bool full = driver == Driver::full_batch;
    EXPECT_EQ(result.status, full ? Status::converged : Status::completed) << result.message;
    EXPECT_TRUE(result.notices.empty());
    const double tolerance = full ? (sizeof(T) == 4 ? 1e-5 : 1e-8) : 1e-2;
    EXPECT_NEAR(result.targets[0].mse / best, 1, tolerance) << name(driver);
    EXPECT_NEAR(score(Engine(), problem.view(), result.model()).mse / best, 1, tolerance)
        << name(driver);
  }
}

template <class T>
Problem<T> rescaled(std::size_t rows, const std::vector<double>& offsets,
                    const std::vector<double>& units) {
  Problem<double> plain({rows, offsets.size() - 1}, 1);
  return tabulate<T>(plain.shape, [&](double row, double column) {
    const auto j = static_cast<std::size_t>(column);
    return offsets[j] + units[j] * plain.at(static_cast<std::size_t>(row), j);
  });
}

TEST(Untuned, RawColumnsNeedNoRate) {
  expect_every_driver_near_the_optimum(rescaled<double>(24, {26, 10, 40, 30}, {23, 7, 10, 9}));
  expect_every_driver_near_the_optimum(rescaled<double>(700, {4.2e9, 0, -3e8}, {2e4, 1, 100}));
  expect_every_driver_near_the_optimum(rescaled<float>(700, {4.2e9, 0, 1e3}, {2e6, 1, 10}));
  expect_every_driver_near_the_optimum(rescaled<double>(700, {0, 0, 0}, {1e200, 1e-250, 1e-30}));
  expect_every_driver_near_the_optimum(rescaled<float>(300, {0, 0, 0}, {1e20, 1e-25, 1e25}));
  expect_every_driver_near_the_optimum(rescaled<double>(300, {1, 0, 0}, {1e3, 1e-3, 1}),
                                       {.intercept = false});
  expect_every_driver_near_the_optimum(rescaled<double>(300, {345, 0}, {175, 1}), {.degree = 5});
  expect_every_driver_near_the_optimum(Problem<double>({500, 4, 1, true}, 2));
}

TEST(Untuned, AnOutlierThatTheSampleMissesDoesNotBlowUp) {
  Problem<double> problem({100000, 12}, 3);
  for (std::size_t j = 0; j < 12; ++j) {
    problem.at(70001, j) = 3000;
  }
  const double best = fit(Engine(), problem.view()).targets[0].mse;
  for (const Driver driver : {Driver::full_batch, Driver::mini_batch, Driver::sgd}) {
    const FitResult result =
        fit(Engine(), problem.view(),
            {.driver = driver, .epochs = 8, .gradient = GradientMethod::stream, .history = true});
    EXPECT_EQ(result.status, Status::completed) << name(driver);
    EXPECT_LT(result.targets[0].mse, result.history[0].value);
    EXPECT_GE(result.targets[0].mse, best);
  }
}

TEST(Untuned, RunsOfSortedRowsDoNotBlowUp) {
  const auto indicators = [](double row, double column) {
    const double group = std::floor(row / 800);
    return column < 6 ? (column == group ? 1 : 0) : group * group + std::fmod(row, 3);
  };
  Problem<double> problem = tabulate({4800, 6}, indicators);
  for (const Shuffle shuffle : {Shuffle::blocks, Shuffle::none}) {
    for (const std::size_t batch_size : {32, 256}) {
      const FitResult result =
          fit(Engine(), problem.view(), {.batch_size = batch_size, .shuffle = shuffle});
      EXPECT_NEAR(result.targets[0].mse, 2.0 / 3, 0.01) << result.message;
    }
  }
}

TEST(Untuned, EveryOptimizerComesClose) {
  Problem<double> problem = rescaled<double>(2000, {100, 0, 5, -20}, {30, 1e-3, 2, 7});
  const double best = fit(Engine(), problem.view()).targets[0].mse;
  for (const Optimizer optimizer : {Optimizer::momentum, Optimizer::nesterov, Optimizer::adagrad,
                                    Optimizer::rmsprop, Optimizer::adam, Optimizer::lbfgs}) {
    for (const Driver driver : {Driver::full_batch, Driver::mini_batch, Driver::sgd}) {
      const FitOptions options{.driver = driver, .optimizer = optimizer};
      if (optimizer == Optimizer::lbfgs && driver != Driver::full_batch) {
        expect_error<ArgumentError>("full gradients",
                                    [&] { fit(Engine(), problem.view(), options); });
        continue;
      }
      const FitResult result = fit(Engine(), problem.view(), options);
      EXPECT_TRUE(has_answer(result.status)) << result.message;
      EXPECT_NEAR(result.targets[0].mse / best, 1, driver == Driver::full_batch ? 1e-8 : 1e-2)
          << name(optimizer) << ' ' << name(driver);
    }
  }
}

TEST(Untuned, AFlatValleyIsNotCalledConverged) {
  // The target is the gap between two columns that differ by 1e-11.
  Problem<double> problem({1000, 2}, 4);
  for (std::size_t row = 0; row < 1000; ++row) {
    problem.at(row, 2) = problem.at(row, 1);
    problem.at(row, 1) = problem.at(row, 0) + 1e-11 * problem.at(row, 2);
  }
  EXPECT_LT(fit(Engine(), problem.view()).targets[0].mse, 1e-9);
  for (const FitOptions& options :
       std::vector<FitOptions>{{.driver = Driver::full_batch},
                               {.gradient = GradientMethod::stream},
                               {.driver = Driver::full_batch, .l2 = 1e-30}}) {
    const FitResult result = fit(Engine(), problem.view(), options);
    EXPECT_FALSE(has_answer(result.status));
    const TargetFit& last = result.targets[0];
    EXPECT_NEAR(last.mse, score(Engine(), problem.view(), last.last_iterate).mse, 1e-6);
  }
  const FitResult batches = fit(Engine(), problem.view(), {.driver = Driver::mini_batch});
  ASSERT_EQ(batches.notices.size(), 1U);
  EXPECT_TRUE(batches.notices[0].starts_with("this is not yet the minimum"));
}

TEST(Moments, IteratesFollowTheStreamAndTheLossStaysAccurateNearAPerfectFit) {
  const Synthetic<double> data({.rows = 30000, .features = 30, .noise = 1e-9, .offset = 0.1});
  FitOptions options{
      .learning_rate = 0.2, .epochs = 120, .gradient = GradientMethod::stream, .history = true};
  const Dataset<double> stored = data.store(Engine());
  const FitResult stream = fit(Engine(), stored, options);
  options.gradient = GradientMethod::automatic;
  const FitResult moments = fit(Engine(), stored, options);
  EXPECT_EQ(moments.settings.gradient, GradientMethod::moments);
  EXPECT_NEAR(stream.targets[0].mse, 1e-18, 5e-20);
  for (std::size_t step = 0; step <= 120; ++step) {
    EXPECT_NEAR(moments.history[step].value / stream.history[step].value, 1, 1e-5);
    EXPECT_NEAR(moments.history[step].parameters[3], stream.history[step].parameters[3], 1e-14);
  }
}

TEST(Descent, AWarmStartBeginsAtTheModelAndHistoriesAreInTheDatasUnits) {
  Problem<double> problem = rescaled<double>(200, {345, 7, 1000}, {175, 1, 300});
  for (const std::size_t degree : {1, 3}) {
    const FitResult exact = fit(Engine(), problem.view(), {.degree = degree});
    const FitResult result =
        fit(Engine(), problem.view(),
            {.epochs = 1, .degree = degree, .start = {exact.model()}, .history = true});
    EXPECT_NEAR(result.history[0].value / exact.targets[0].mse, 1, 1e-12);
    EXPECT_NEAR(result.history[0].parameters[0] / exact.model().coefficients[0], 1, 1e-9);
    expect_model(result.model(), parameters_of(exact.model()), 1e-8);
  }
}

TEST(Descent, AWarmStartKeepsACurveThatItsPlainCoefficientsLose) {
  auto years = tabulate({200, 1}, [](double row, double column) {
    return column == 0 ? 2000 + row / 10 : std::sin(row / 40) + std::fmod(row, 3) / 100;
  });
  const DatasetView<double> later = years.view().row_range(50, 150);
  for (const bool intercept : {true, false}) {
    const Model model = fit(Engine(), years.view(), {.degree = 9, .intercept = intercept}).model();
    const FitResult result =
        fit(Engine(), later, {.epochs = 0, .degree = 9, .intercept = intercept, .start = {model}});
    EXPECT_NEAR(result.targets[0].mse / score(Engine(), later, model).mse, 1, 1e-10);
  }
}

TEST(Descent, EarlyStoppingReturnsTheBestEpoch) {
  // Far more features than the rows can pin down, and a target that is mostly noise.
  Problem<double> problem({80, 60}, 5);
  Random random(5);
  for (std::size_t row = 0; row < 80; ++row) {
    problem.at(row, 60) = problem.at(row, 0) + random.next();
  }
  const FitResult stopped = fit(Engine(), problem.view(),
                                {.driver = Driver::full_batch, .validation = 0.25, .patience = 5});
  const FitResult overfitted = fit(Engine(), problem.view(), {.validation = 0.25});
  EXPECT_EQ(stopped.status, Status::stopped);
  EXPECT_EQ(stopped.rows, 60U);
  EXPECT_EQ(stopped.validation_rows, 20U);
  EXPECT_LT(stopped.targets[0].validation_mse, overfitted.targets[0].validation_mse);
  const FitResult until_best =
      fit(Engine(), problem.view(), {.epochs = stopped.epochs - 5, .validation = 0.25});
  EXPECT_EQ(stopped.model().coefficients, until_best.model().coefficients);
  EXPECT_NEAR(
      (60 * stopped.targets[0].mse + 20 * stopped.targets[0].validation_mse.value_or(NAN)) / 80,
      score(Engine(), problem.view(), stopped.model()).mse, 1e-12);
}

TEST(Descent, OptionsThatMakeNoSenseAreRefused) {
  Problem<double> problem({10, 2}, 6);
  const std::pair<FitOptions, const char*> cases[] = {
      {{.driver = Driver::full_batch, .batch_size = 4}, "no batch size"},
      {{.driver = Driver::sgd, .batch_size = 4}, "batch size of 1"},
      {{.batch_size = 0}, "at least 1"},
      {{.batch_size = 4, .gradient = GradientMethod::moments}, "full gradients"},
      {{.learning_rate = -1}, "positive"},
      {{.step = 0.1}, "numerical"},
      {{.schedule = Schedule::exponential}, "need a decay"},
      {{.l2 = -1}, "L2"},
      {{.degree = 65}, "degree"},
      {{.validation = 0.9}, "validation"},
      {{.start = {Model{{1}, 0}}}, "start"},
      {{.driver = Driver::sgd, .standard_errors = true}, "exact fit"}};
  for (const auto& entry : cases) {
    expect_error<ArgumentError>(entry.second, [&] { fit(Engine(), problem.view(), entry.first); });
  }
}

}  // namespace
}  // namespace isograd::test
