#include <atomic>
#include <map>
#include <numeric>
#include <set>

#include <isograd/error.hpp>
#include <isograd/synthetic.hpp>

#include "data/row_order.hpp"
#include "data/views.hpp"
#include "kernels/random.hpp"
#include "support/fits.hpp"

namespace isograd::test {
namespace {

using data::RowOrder;

Bits order_of(const RowOrder& order, std::size_t first, std::size_t count, const Engine& engine) {
  Bits index(count);
  order.fill(engine, first, count, index.data());
  return index;
}

TEST(RowOrder, IsAPermutationWithTheSameRowsOnEveryEngine) {
  for (const std::size_t rows : {1, 2, 3, 63, 64, 65, 255, 1000, 4097, 70001}) {
    for (const std::size_t block : {1, 256}) {
      const RowOrder order = RowOrder::shuffled(rows, block, rows);
      Bits index = order_of(order, 0, rows, reference_engine());
      for (const Engine& engine : engines({1})) {
        EXPECT_EQ(order_of(order, rows / 3, rows - rows / 3, engine),
                  Bits(index.begin() + rows / 3, index.end()));
      }
      Bits all(rows);
      std::iota(all.begin(), all.end(), 0);
      EXPECT_TRUE(rows < 4000 || index != all);
      std::sort(index.begin(), index.end());
      EXPECT_EQ(index, all);
    }
  }
}

TEST(RowOrder, ReachesRowsPastFourBillion) {
  for (const std::size_t rows : {std::size_t{5'000'000'000}, data::max_rows}) {
    const Bits index = order_of(RowOrder::shuffled(rows, 1, 1), rows - 4000, 4000, Engine());
    const std::set<std::uint64_t> distinct(index.begin(), index.end());
    EXPECT_EQ(distinct.size(), 4000U);
    EXPECT_LT(*distinct.rbegin(), rows);
    const double mean = std::accumulate(index.begin(), index.end(), 0.0) / 4000;
    EXPECT_NEAR(mean / static_cast<double>(rows), 0.5, 0.02);
  }
}

// How many standard deviations Pearson's statistic lies from its mean, for equally likely cells.
double chi_square_deviations(const std::map<Bits, double>& counts, double cells, double draws) {
  double statistic = -draws;
  for (const auto& entry : counts) {
    statistic += entry.second * entry.second * cells / draws;
  }
  return std::abs(statistic - (cells - 1)) / std::sqrt(2 * (cells - 1));
}

TEST(RowOrder, EveryOrderOfAFewRowsIsEquallyLikely) {
  const Engine engine;
  std::map<Bits, double> counts;
  for (std::uint64_t key = 0; key < 24000; ++key) {
    ++counts[order_of(RowOrder::shuffled(5, 1, data::hash(7, key)), 0, 5, engine)];
  }
  EXPECT_LT(chi_square_deviations(counts, 120, 24000), 4);
}

TEST(RowOrder, NeighboursAndPositionsAreUnrelated) {
  constexpr std::size_t rows = 100003;
  for (const RowOrder& order :
       {RowOrder::shuffled(rows, 1, 1), RowOrder::with_replacement(rows, 1)}) {
    const Bits index = order_of(order, 0, rows, Engine());
    std::map<Bits, double> counts[4];
    for (std::size_t at = 0; at < rows; ++at) {
      ++counts[0][{index[at] * 32 / rows, index[(at + 1) % rows] * 32 / rows}];
      ++counts[1][{index[at] % 32, index[(at + 256) % rows] % 32}];
      ++counts[2][{index[at] * 32 / rows, at * 32 / rows}];
      ++counts[3][{index[at] % 32, at % 32}];
    }
    for (const auto& count : counts) {
      EXPECT_LT(chi_square_deviations(count, 1024, rows), 4.5);
    }
  }
}

TEST(Split, TakesEachRowOnceAndSpreadsTheHeldOutOnes) {
  for (const auto& [rows, held_out] :
       {std::pair<std::size_t, std::size_t>{2, 1}, {11, 3}, {1000, 371}, {997, 10}}) {
    Problem<double> problem({rows, 1}, 1);
    const data::MemorySource all(problem.view());
    const data::SplitSource training(all, held_out, 1, data::SplitSource::Side::training);
    const data::SplitSource validation(all, held_out, 1, data::SplitSource::Side::validation);
    std::set<std::size_t> seen;
    for (std::size_t row = 0; row < rows - held_out; ++row) {
      seen.insert(training.original_row(row));
    }
    for (std::size_t row = 0; row < held_out; ++row) {
      seen.insert(validation.original_row(row));
      EXPECT_GE(validation.original_row(row), row * rows / held_out);
      EXPECT_LT(validation.original_row(row), (row + 1) * rows / held_out);
    }
    EXPECT_EQ(seen.size(), rows);
    EXPECT_EQ(*seen.rbegin(), rows - 1);
  }
}

TEST(Synthetic, ThreefryGivesItsPublishedWords) {
  const kernels::Words words = kernels::threefry({0, 0, 0, 0}, 0);
  EXPECT_EQ((Bits{words.a, words.b, words.c, words.d}),
            (Bits{0x531c7e4f, 0x39491ee5, 0x2c855a92, 0x3d6abf9a}));
}

TEST(Synthetic, NormalPairsFollowBoxAndMuller) {
  Random random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const auto radius_bits =
        static_cast<std::uint32_t>(trial == 1 ? ~0U : random.below(1ULL << 32) >> trial % 32);
    const auto angle_bits = static_cast<std::uint32_t>(random.below(1ULL << 32)) & ~3U;
    float first = 0;
    float second = 0;
    kernels::normal_pair(radius_bits, angle_bits, first, second);
    const double u = (static_cast<float>(radius_bits >> 1) + 0.5F) * 0x1p-31;
    const double angle = static_cast<std::int32_t>(angle_bits) * 0x1p-31 * std::atan(1.0);
    ASSERT_NEAR(first, std::sqrt(-2 * std::log(u)) * std::cos(angle), 3e-6);
    ASSERT_NEAR(second, std::sqrt(-2 * std::log(u)) * std::sin(angle), 3e-6);
  }
}

TEST(Synthetic, HasTheStatedDistribution) {
  constexpr std::size_t rows = 100000;
  const Synthetic<double> synthetic(
      {.rows = rows, .features = 4, .seed = 2, .noise = 0.5, .condition = 3, .offset = 10});
  const Dataset<double> data = synthetic.store(Engine());
  // Eigenvalues in the ratio 9 to 1 over four features mean a correlation of 2/3.
  double sums[4] = {};
  std::map<Bits, double> deciles;
  for (std::size_t row = 0; row < rows; ++row) {
    const double a = data.view.x(row, 0) - 10;
    const double b = data.view.x(row, 3) - 10;
    sums[0] += a / rows;
    sums[1] += b * b / rows;
    sums[2] += a * b / rows;
    sums[3] += a * (data.view.x((row + 1) % rows, 0) - 10) / rows;
    ++deciles[{static_cast<std::uint64_t>(50 * std::erfc(b / std::sqrt(2.0)))}];
  }
  EXPECT_NEAR(sums[0], 0, 0.015);
  EXPECT_NEAR(sums[1], 1, 0.02);
  EXPECT_NEAR(sums[2], 2.0 / 3, 0.02);
  EXPECT_NEAR(sums[3], 0, 0.015);
  EXPECT_LT(chi_square_deviations(deciles, 100, rows), 4);
  const FitResult result = fit(Engine(), data);
  expect_model(result.model(),
               {{synthetic.weights().begin(), synthetic.weights().end()}, synthetic.intercept()},
               0.06);
  EXPECT_NEAR(result.targets[0].mse, 0.25, 0.005);
}

template <class T>
Bits synthetic_rows(const Engine& engine, std::size_t features, std::size_t first,
                    std::size_t count) {
  std::vector<T> table(count * (features + 1));
  Synthetic<T>({.rows = 6'000'000'000, .features = features, .seed = 3, .condition = 2})
      .fill(engine, first, count, table.data());
  return bits(std::vector<double>(table.begin(), table.end()));
}

TEST(Synthetic, ARowDependsOnlyOnTheSeedAndItsNumber) {
  for (const std::size_t features : {1, 2, 3, 7, 8, 17, 300}) {
    const Bits expected = synthetic_rows<float>(reference_engine(), features, 0, 601);
    const Synthetic<float> synthetic(
        {.rows = 601, .features = features, .seed = 3, .condition = 2});
    for (const Engine& engine : engines({3})) {
      EXPECT_EQ(synthetic_rows<float>(engine, features, 77, 524),
                Bits(expected.begin() + 77 * (features + 1), expected.end()));
      for (const Layout layout : {Layout::row_major, Layout::column_major}) {
        const Dataset<float> data = synthetic.store(engine, layout);
        std::vector<double> stored;
        for (std::size_t at = 0; at < expected.size(); ++at) {
          const std::size_t column = at % (features + 1);
          const std::size_t row = at / (features + 1);
          stored.push_back(column < features ? data.view.x(row, column) : data.view.y(row, 0));
        }
        EXPECT_EQ(bits(stored), expected);
      }
    }
  }
  EXPECT_NE(synthetic_rows<double>(Engine(), 2, 0, 4),
            synthetic_rows<double>(Engine(), 2, std::size_t{1} << 32, 4));
}

TEST(DataGolden, SyntheticRowsAndShufflesArePinned) {
  for (const Engine& engine : engines({2})) {
    EXPECT_EQ(digest(synthetic_rows<double>(engine, 9, 4'294'967'000, 700)), 14958997612775682634U);
    EXPECT_EQ(digest(synthetic_rows<float>(engine, 9, 0, 700)), 12694393955452977365U);
    EXPECT_EQ(digest(order_of(RowOrder::shuffled(5000, 1, 1), 0, 5000, engine)),
              13063473158209233853U);
  }
}

class FailingSource : public ProblemSource<double> {
 public:
  using ProblemSource::ProblemSource;

  void read(std::size_t first, std::size_t count, double* table) const override {
    overlapped = overlapped || readers++ != 0;
    ProblemSource::read(first, count, table);
    --readers;
    if (first <= failing_row && failing_row < first + count) {
      throw IoError("the disk is gone");
    }
  }

  std::size_t failing_row = ~std::size_t{0};
  mutable std::atomic<int> readers = 0;
  mutable std::atomic<bool> overlapped = false;
};

TEST(RowSource, IsReadByOneThreadAtATimeAndItsErrorsReachTheCaller) {
  const Problem<double> problem({200000, 3}, 4);
  FailingSource source(problem);
  for (const Driver driver : all_drivers) {
    const FitOptions options{
        .driver = driver,
        .learning_rate = driver == Driver::automatic ? std::nullopt : std::optional(0.01),
        .epochs = driver == Driver::automatic ? std::nullopt : std::optional(1),
        .score = driver == Driver::mini_batch};
    source.failing_row = ~std::size_t{0};
    EXPECT_TRUE(has_answer(fit(Engine({.threads = 8}), source, options).status));
    source.failing_row = 190000;
    expect_error<IoError>("the disk is gone",
                          [&] { fit(Engine({.threads = 8}), source, options); });
  }
  EXPECT_FALSE(source.overlapped);
}

}  // namespace
}  // namespace isograd::test
