#include <isograd/error.hpp>
#include <isograd/synthetic.hpp>

#include "support/fits.hpp"

namespace isograd::test {
namespace {

// Between them, these reach every kernel, every source of batches and every solver of narrow data.
std::vector<FitOptions> every_kind_of_fit() {
  return {
      {},
      {.l2 = 0.01, .l1 = 0.02},
      {.degree = 2, .intercept = false},
      {.validation = 0.2},
      {.driver = Driver::full_batch, .epochs = 4},
      {.epochs = 30, .gradient = GradientMethod::moments, .optimizer = Optimizer::nesterov},
      {.learning_rate = 0.01, .epochs = 3, .gradient = GradientMethod::numerical},
      {.epochs = 4, .optimizer = Optimizer::lbfgs},
      {.driver = Driver::mini_batch, .epochs = 2},
      {.learning_rate = 0.01, .epochs = 2, .batch_size = 7, .seed = 5, .decay = 0.1},
      {.epochs = 2, .batch_size = 600, .shuffle = Shuffle::blocks, .optimizer = Optimizer::adam},
      {.epochs = 1, .batch_size = 32, .shuffle = Shuffle::replacement, .l1 = 0.01, .degree = 2},
      {.driver = Driver::sgd, .epochs = 2},
      {.driver = Driver::sgd, .epochs = 1, .shuffle = Shuffle::blocks, .l2 = 0.01},
      {.driver = Driver::sgd,
       .learning_rate = 0.002,
       .epochs = 1,
       .shuffle = Shuffle::none,
       .loss = Loss::half_mse,
       .intercept = false},
  };
}

template <class T>
class Runs : public testing::Test {};
using Types = testing::Types<float, double>;
TYPED_TEST_SUITE(Runs, Types, );

TYPED_TEST(Runs, HaveTheReferencesBitsOnEveryEngineAndLayout) {
  const std::vector<Engine> candidates = engines();
  std::size_t turn = 0;
  for (const Shape& shape :
       {Shape{1301, 1}, Shape{1100, 3, 1, true}, Shape{700, 13}, Shape{523, 37, 2}}) {
    Problem<TypeParam> problem(shape, shape.rows);
    std::vector<Data> layouts;
    for (const Storage storage : storages) {
      layouts.emplace_back(problem.view(storage));
    }
    const ProblemSource source(problem);
    layouts.emplace_back(source);
    std::size_t kind = 0;
    for (const FitOptions& options : every_kind_of_fit()) {
      const FitResult expected = fit(reference_engine(), layouts[0], options);
      EXPECT_TRUE(has_answer(expected.status)) << "fit " << kind << ": " << expected.message;
      for (const Engine& engine : candidates) {
        const std::size_t layout = turn++ % layouts.size();
        if (engine.isa() != Isa::reference || engine.threads() == 3) {
          ASSERT_EQ(bits(fit(engine, layouts[layout], options)), bits(expected))
              << "fit " << kind << ", " << describe(engine, shape, static_cast<Storage>(layout));
        }
      }
      ++kind;
    }
  }
}

TYPED_TEST(Runs, FusedSgdHasTheBitsOfOneRowGradients) {
  for (std::size_t features = 1; features <= 140; features += features < 36 ? 1 : 13) {
    Problem<TypeParam> problem({40, features}, features);
    const double rate = 0.2 / static_cast<double>(features);
    const double l2 = features % 2 == 0 ? 0.01 : 0;
    Parameters point{std::vector<double>(features), 0};
    Parameters gradient;
    for (std::size_t row = 0; row < 40; ++row) {
      mse_gradient(reference_engine(), problem.view(Storage::one_table).row_range(row, 1), point,
                   gradient);
      for (std::size_t j = 0; j < features; ++j) {
        point.weights[j] -= rate * (gradient.weights[j] + 2 * l2 * point.weights[j]);
      }
      point.intercept = point.intercept.value_or(NAN) - rate * gradient.intercept.value_or(NAN);
    }
    for (const Engine& engine : engines({1})) {
      const FitResult result = fit(engine, problem.view(storages[features % 6]),
                                   {.driver = Driver::sgd,
                                    .learning_rate = rate,
                                    .epochs = 1,
                                    .shuffle = Shuffle::none,
                                    .l2 = l2});
      ASSERT_EQ(bits(0, parameters_of(result.model())), bits(0, point))
          << name(engine.isa()) << ", " << features << " features";
    }
  }
}

TYPED_TEST(Runs, StreamedRowsGiveTheBitsOfStoredOnes) {
  // Large enough for several windows of batches, for prefetching and for moments in double.
  const Synthetic<TypeParam> synthetic({.rows = 130001, .features = 14, .seed = 1, .offset = 2});
  const Dataset<TypeParam> by_row = synthetic.store(Engine());
  const Dataset<TypeParam> by_column = synthetic.store(Engine(), Layout::column_major);
  for (const FitOptions& options : std::vector<FitOptions>{
           {},
           {.driver = Driver::sgd, .learning_rate = 1e-4, .epochs = 1},
           {.learning_rate = 1e-3, .epochs = 2, .batch_size = 100, .shuffle = Shuffle::blocks},
           {.learning_rate = 1e-3, .epochs = 2, .batch_size = 70000},
           {.learning_rate = 1e-3, .epochs = 1, .batch_size = 70000, .shuffle = Shuffle::blocks}}) {
    const Bits expected = bits(fit(reference_engine(), by_row, options));
    for (const Engine& engine : engines({3})) {
      if (engine.isa() != Isa::reference) {
        EXPECT_EQ(bits(fit(engine, synthetic, options)), expected);
        EXPECT_EQ(bits(fit(engine, by_row, options)), expected);
        EXPECT_EQ(bits(fit(engine, by_column, options)), expected);
      }
    }
  }
}

TYPED_TEST(Runs, RowsThatAnotherThreadCopiesGiveTheSameBits) {
  const Synthetic<TypeParam> synthetic({.rows = 250001, .features = 35});
  for (const Layout layout : {Layout::row_major, Layout::column_major}) {
    const Dataset<TypeParam> data = synthetic.store(Engine(), layout);
    const FitOptions options{
        .learning_rate = 1e-3, .epochs = 2, .batch_size = layout == Layout::row_major ? 7 : 100};
    EXPECT_EQ(bits(fit(Engine({.threads = 2}), data, options)),
              bits(fit(Engine({.threads = 1}), data, options)));
  }
}

TYPED_TEST(Runs, PredictionsHaveTheReferencesBits) {
  for (const std::size_t features : {1, 5, 13, 70}) {
    Problem<TypeParam> problem({601, features}, features);
    const Parameters point = Random(1).parameters(features);
    std::vector<double> expected(601);
    predict(reference_engine(), problem.view(), point, expected);
    double last = point.intercept.value_or(NAN);
    for (std::size_t j = 0; j < features; ++j) {
      last += point.weights[j] * problem.at(600, j);
    }
    EXPECT_NEAR(expected[600], last, 1e-13);
    for (const Storage storage : storages) {
      const DatasetView<TypeParam> features_alone{problem.view(storage).x};
      for (const Engine& engine : engines({2})) {
        std::vector<double> actual(601);
        predict(engine, features_alone, point, actual);
        ASSERT_EQ(bits(actual), bits(expected)) << describe(engine, problem.shape, storage);
      }
    }
  }
}

TEST(FitGolden, BitsArePinned) {
  Problem<double> doubles({1100, 11}, 1);
  Problem<float> floats({1100, 11}, 1);
  const Synthetic<double> tall({.rows = 9000, .features = 50, .condition = 10});
  const Synthetic<double> wide({.rows = 30, .features = 2100});
  for (const Engine& engine : engines({2})) {
    Bits digests;
    for (const FitOptions& options : every_kind_of_fit()) {
      digests.push_back(digest(bits(fit(engine, doubles.view(), options))));
      digests.push_back(digest(bits(fit(engine, floats.view(), options))));
    }
    EXPECT_EQ(digest(digests), 6316316604692105914U) << name(engine.isa());
    EXPECT_EQ(digest(bits(fit(engine, tall))), 6869761165259026647U) << name(engine.isa());
    EXPECT_EQ(digest(bits(fit(engine, wide))), 5493276292975952078U) << name(engine.isa());
  }
}

TEST(Checkpoints, ResumeToTheSameBitsOnAnotherEngine) {
  Problem<double> problem({3000, 5}, 2);
  for (FitOptions options : std::vector<FitOptions>{
           {.driver = Driver::sgd, .epochs = 6},
           {.epochs = 6, .batch_size = 50, .optimizer = Optimizer::adam, .validation = 0.1},
           {.driver = Driver::full_batch},
           {.epochs = 6, .gradient = GradientMethod::stream, .optimizer = Optimizer::lbfgs}}) {
    const Bits unbroken = bits(fit(Engine(), problem.view(), options));
    std::optional<Checkpoint> saved;
    options.on_checkpoint = [&](const Checkpoint& checkpoint) { saved = checkpoint; };
    options.callback = [](const Progress& progress) { return progress.epoch < 2; };
    EXPECT_EQ(fit(Engine(), problem.view(), options).status, Status::stopped);
    options.callback = {};
    options.resume = saved;
    EXPECT_EQ(bits(fit(reference_engine(), problem.view(Storage::column_major), options)),
              unbroken);

    ++options.seed;
    expect_error<DataError>("other options", [&] { fit(Engine(), problem.view(), options); });
    Problem<double> other({3000, 5}, problem.values);
    std::swap(other.at(7, 1), other.at(15, 1));
    expect_error<DataError>("other data", [&] { fit(Engine(), other.view(), options); });
  }
}

TEST(Variants, EachHasTheBitsThatItWouldHaveAlone) {
  Problem<double> problem({900, 6}, 3);
  const std::vector<Variant> variants{{0.05}, {50}, {0.01, 0.1}, {0.02, 0, 0.05}, {0.001}};
  for (const Driver driver : {Driver::full_batch, Driver::mini_batch, Driver::sgd}) {
    const std::vector<FitResult> together =
        fit_each(Engine(), problem.view(), variants,
                 {.driver = driver, .epochs = 12, .gradient = GradientMethod::stream});
    EXPECT_EQ(together[1].status, Status::diverged);
    for (const std::size_t index : {0, 2, 3, 4}) {
      const Variant& variant = variants[index];
      EXPECT_EQ(together[index].status, Status::completed);
      EXPECT_EQ(bits(together[index]), bits(fit(Engine(), problem.view(),
                                                {.driver = driver,
                                                 .learning_rate = variant.learning_rate,
                                                 .epochs = 12,
                                                 .gradient = GradientMethod::stream,
                                                 .l2 = variant.l2,
                                                 .l1 = variant.l1})));
    }
  }
}

}  // namespace
}  // namespace isograd::test
