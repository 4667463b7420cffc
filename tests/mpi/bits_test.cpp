#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <span>
#include <tuple>
#include <vector>

#include <isograd/synthetic.hpp>

#include "data/inspect.hpp"
#include "mpi/partition.hpp"
#include "mpi/ranks.hpp"
#include "regression/moments.hpp"

namespace isograd::test {
namespace {

class Mpi : public testing::Test {
 protected:
  const mpi::Ranks ranks{MPI_COMM_WORLD};
  const Engine engine{{.threads = 1}};

  template <class Rows>
  Bits gradient_bits(const Engine& on, const Rows& rows) const {
    Parameters gradient;
    const double loss =
        mse_gradient(on, rows, Random(1).parameters(rows.shape().features), gradient);
    return bits(loss, gradient);
  }

  template <class T>
  void expect_gradients_of_one_process() {
    // Ranks differ in instruction set, threads and layout.
    const std::vector<Engine> all = engines({1, 3});
    const Engine& own = all[all.size() - 1 - ranks.rank() % all.size()];
    for (const std::size_t rows : {1, 2, 4, 255, 256, 257, 512, 1025, 1536, 5003}) {
      Problem<T> problem({rows, 1 + rows % 11, 1, rows % 2 == 1}, rows);
      const Bits expected = gradient_bits(reference_engine(), Data(problem.view()));
      const auto view = problem.view(storages[(ranks.rank() + rows) % std::size(storages)]);
      for (const Split split : splits) {
        EXPECT_EQ(gradient_bits(own, spread(own, ranks, view, split)), expected)
            << rows << " rows, split " << static_cast<int>(split);
      }
    }
  }
};

TEST_F(Mpi, GradientsHaveTheBitsOfTheReference) {
  expect_gradients_of_one_process<double>();
  expect_gradients_of_one_process<float>();
}

TEST_F(Mpi, BatchedAndNumericalGradientsAndScoresMatch) {
  Problem<double> problem({3001, 5}, 2);
  const auto view = problem.view();
  const auto data = spread(engine, ranks, view);
  Random random(3);
  const std::vector points{random.parameters(5), random.parameters(5), random.parameters(5)};
  const auto expected = mse_gradients(engine, view, points);
  const auto found = mse_gradients(engine, data, points);
  for (std::size_t index = 0; index < points.size(); ++index) {
    EXPECT_EQ(bits(found[index].loss, found[index].gradient),
              bits(expected[index].loss, expected[index].gradient));
  }
  Parameters one;
  Parameters many;
  EXPECT_EQ(numerical_mse_gradient(engine, data, points[0], many),
            numerical_mse_gradient(engine, view, points[0], one));
  EXPECT_EQ(bits(0, many), bits(0, one));
  const Model model{points[0].weights, 1};
  EXPECT_EQ(score(engine, data, model).r_squared, score(engine, view, model).r_squared);
}

// The digest's merge is a hash, which changes with any departure from the tree's shape or order.
TEST_F(Mpi, TheTreeKeepsItsShapeForEveryLeafCount) {
  Problem<float> problem({std::size_t{70} * 256, 0}, 4);
  const auto all = problem.view(Storage::one_table);
  const auto digest_of = [&](const Data& rows) {
    std::uint64_t result = 0;
    data::with_source(rows, [&](const auto& source) { result = data::digest(engine, source); });
    return result;
  };
  for (std::size_t leaves = 1; leaves <= 70; ++leaves) {
    const auto view = all.row_range(0, leaves * 256 - leaves % 3);
    spread(engine, ranks, view).together([&](const Data& rows) {
      EXPECT_EQ(digest_of(rows), digest_of(view)) << leaves << " leaves";
    });
  }
}

TEST_F(Mpi, FitsHaveTheBitsOfOneProcess) {
  const std::vector<FitOptions> cases{
      {},
      {.l1 = 0.01},
      {.l2 = 0.1, .degree = 3},
      {.driver = Driver::full_batch},
      {.epochs = 4, .gradient = GradientMethod::stream, .optimizer = Optimizer::lbfgs},
      {.learning_rate = 0.1, .epochs = 3, .gradient = GradientMethod::numerical, .history = true},
      {.epochs = 2, .shuffle = Shuffle::blocks, .seed = 5},
      {.epochs = 2, .batch_size = 2816, .shuffle = Shuffle::blocks, .degree = 2},
      {.learning_rate = 0.01, .epochs = 2, .batch_size = 768, .shuffle = Shuffle::none}};
  // Fewer rows than ranks, and enough for the curvature to come from a sample.
  for (const Shape& shape : {Shape{2, 1}, Shape{2500, 3, 2, true}, Shape{17001, 2}}) {
    Problem<double> problem(shape, 6);
    const auto view = problem.view(Storage::one_table);
    for (std::size_t index = 0; index < cases.size(); ++index) {
      const auto data = spread(engine, ranks, view, splits[(index + shape.rows) % 4]);
      EXPECT_EQ(bits(fit(engine, data, cases[index])), bits(fit(engine, view, cases[index])))
          << shape.rows << " rows, case " << index;
    }
  }
}

TEST_F(Mpi, RunsThatAreTrainedTogetherMatch) {
  Problem<float> problem({1500, 4}, 7);
  const auto view = problem.view();
  const std::vector<Variant> variants{{0.1}, {0.2, 0.01}};
  const auto found = fit_each(engine, spread(engine, ranks, view), variants, {.epochs = 5});
  const auto expected = fit_each(engine, view, variants, {.epochs = 5});
  EXPECT_EQ(bits(found[0]), bits(expected[0]));
  EXPECT_EQ(bits(found[1]), bits(expected[1]));
}

TEST_F(Mpi, CurveFitsHaveTheBitsOfOneProcess) {
  const Curve curve{[](const RowBlock& block, std::span<const double> b, std::span<double> out) {
    for (std::size_t row = 0; row < block.rows; ++row) {
      out[row] = (b[0] * block.values[row] + b[1]) / (1 + b[2] * block.values[row]);
    }
  }};
  const auto expect_match = [&](std::size_t rows, const FitOptions& options) {
    const Dataset<double> stored = Synthetic<double>({.rows = rows}).store(engine);
    const auto outcome = [&](const auto& data) {
      const CurveResult result = fit_curve(engine, data, curve, {1, 1, 0}, {.fit = options});
      EXPECT_GT(result.steps, 0U);
      return std::tuple(result.status, bits(result.mse, {result.last_iterate}),
                        bits(result.standard_errors));
    };
    EXPECT_EQ(outcome(spread(engine, ranks, stored.view)), outcome(stored.view)) << rows;
  };
  expect_match(4, {});
  // Enough to start on a sample of the leaves.
  expect_match(66'001, {});
  expect_match(2000, {.driver = Driver::full_batch, .epochs = 5});
  expect_match(2000, {.epochs = 2, .shuffle = Shuffle::blocks});
}

TEST_F(Mpi, ShuffledBlocksOfSeveralLeavesMatch) {
  const Synthetic<float> made({.rows = 1'100'003, .features = 1});
  const Dataset<float> stored = made.store(engine);
  // Blocks are 4 leaves long, so these batches begin and end inside them.
  const FitOptions options{
      .learning_rate = 0.1, .epochs = 1, .batch_size = 101 * 256, .shuffle = Shuffle::blocks};
  const Bits expected = bits(fit(engine, stored, options));
  EXPECT_EQ(bits(fit(engine, spread(engine, ranks, stored.view), options)), expected);
  EXPECT_EQ(bits(fit(engine, mpi::DistributedData::from_whole(engine, ranks, made), options)),
            expected);
}

// Some of a problem's rows, with a note of the stretch that was read.
class WatchedRows final : public ProblemSource<double> {
 public:
  WatchedRows(const Problem<double>& problem, mpi::RowRange range)
      : ProblemSource(problem), range_(range) {}

  Shape shape() const override { return {range_.count, ProblemSource::shape().features}; }

  void read(std::size_t first, std::size_t count, double* table) const override {
    lowest = std::min(lowest, first);
    end = std::max(end, first + count);
    ProblemSource::read(range_.first + first, count, table);
  }

  mutable std::size_t lowest = SIZE_MAX;
  mutable std::size_t end = 0;

 private:
  mpi::RowRange range_;
};

TEST_F(Mpi, RowSourcesAreReadOnlyForTheirOwnRows) {
  Problem<double> problem({4000, 3}, 8);
  const Bits expected = bits(fit(engine, problem.view()));
  const mpi::RowRange part = part_of(4000, ranks, Split::even);
  const WatchedRows local(problem, part);
  const mpi::DistributedData data(engine, ranks, local);
  EXPECT_EQ(data.local_range().first, part.first);
  EXPECT_EQ(bits(fit(engine, data)), expected);
  EXPECT_EQ(local.end, part.count);

  const WatchedRows whole(problem, {0, 4000});
  EXPECT_EQ(bits(fit(engine, mpi::DistributedData::from_whole(engine, ranks, whole))), expected);
  EXPECT_EQ(whole.lowest, ranks.share(4000).first);
  EXPECT_EQ(whole.end - whole.lowest, ranks.share(4000).count);
}

TEST_F(Mpi, ACheckpointResumesOnAnotherRankCount) {
  Problem<double> problem({3000, 3}, 9);
  const auto view = problem.view();
  const FitOptions options{.epochs = 6, .shuffle = Shuffle::blocks, .optimizer = Optimizer::adam};
  const auto checkpoint_of = [&](const auto& rows) {
    FitOptions stopping = options;
    FitOptions resuming = options;
    stopping.callback = [](const Progress& progress) { return progress.epoch < 2; };
    stopping.on_checkpoint = [&](const Checkpoint& saved) { resuming.resume = saved; };
    EXPECT_EQ(fit(engine, rows, stopping).status, Status::stopped);
    EXPECT_TRUE(resuming.resume);
    return resuming;
  };
  const Bits expected = bits(fit(engine, view, options));
  const auto data = spread(engine, ranks, view);
  EXPECT_EQ(bits(fit(engine, view, checkpoint_of(data))), expected);
  EXPECT_EQ(bits(fit(engine, data, checkpoint_of(view))), expected);
}

TEST_F(Mpi, StraddlingRowsAreSentOnce) {
  Problem<double> problem({3001, 4}, 10);
  const mpi::RowRange part = part_of(3001, ranks, Split::even);
  traffic = {};
  const auto data = spread(engine, ranks, problem.view(), Split::even);
  EXPECT_EQ(traffic.sent,
            std::min(part.count, (256 - part.first % 256) % 256) * 5 * sizeof(double));
}

TEST_F(Mpi, TrafficGrowsWithFeaturesTimesLogRowsAndNotWithRanks) {
  const double zero = 0;
  for (const std::size_t features : {1, 40}) {
    const std::size_t node = (features + 3) * sizeof(double);
    const auto step_on = [&](std::size_t own_rows) {
      const DatasetView<double> rows{{&zero, own_rows, features, 0, 0}, {&zero, own_rows, 1, 0, 0}};
      const mpi::DistributedData data(engine, ranks, rows);
      traffic = {};
      gradient_bits(engine, data);
      // The root, and two roll calls.
      EXPECT_EQ(traffic.collective, node + 80);
    };
    // A rank that holds one subtree sends one node, however many ranks there are.
    step_on(4096);
    EXPECT_EQ(traffic.sent, ranks.rank() == 0 ? 0 : node);
    for (const std::size_t own_rows : {1000, 15'001, 130'500}) {
      step_on(own_rows);
      const std::size_t levels = std::bit_width(mpi::leaves_in(own_rows));
      EXPECT_LE(traffic.sent, levels * node);
      EXPECT_LE(traffic.received, std::bit_width(own_rows * ranks.size() / 256) * node);
    }
  }
}

TEST_F(Mpi, WideMomentsTravelInSmallMessages) {
  const Dataset<double> stored = Synthetic<double>({.rows = 700, .features = 600}).store(engine);
  const auto moments_of = [&](const Data& rows) {
    std::vector<double> diagonal;
    data::with_source(rows, [&](const data::Source& source) {
      const auto moments =
          regression::Moments::of({engine, source, data::as_given, data::Selection::all(source)});
      for (std::size_t column = 0; column <= moments.columns(); ++column) {
        diagonal.push_back(moments.sum(column, column).high);
      }
    });
    return bits(diagonal);
  };
  const auto data = spread(engine, ranks, stored.view, Split::even);
  traffic = {};
  data.together([&](const Data& rows) { EXPECT_EQ(moments_of(rows), moments_of(stored)); });
  EXPECT_GT(traffic.collective, 1U << 20);
  EXPECT_EQ(traffic.largest_message, 1U << 20);
}

TEST_F(Mpi, SharesCoverTheRowsEvenlyInWholeLeaves) {
  for (const std::size_t rows : {0UL, 3UL, 1000UL, 77'777'777UL, (1UL << 47) - 1}) {
    for (const std::size_t count : {1, 3, 64, 1000}) {
      std::size_t end = 0;
      for (std::size_t rank = 0; rank < count; ++rank) {
        const mpi::RowRange share = mpi::even_share(rows, rank, count);
        EXPECT_EQ(share.first, end);
        EXPECT_TRUE(share.first % 256 == 0 || share.count == 0);
        EXPECT_LE(share.count, rows / count + rows / count / 100 + 256);
        end += share.count;
      }
      EXPECT_EQ(end, rows);
    }
  }
}

// The tests start their ranks unbound, on one machine.
TEST_F(Mpi, RanksSplitTheCoresThatTheyShare) {
  EXPECT_EQ(ranks.threads(), std::max<std::size_t>(1, available_cores() / ranks.size()));
  EXPECT_EQ(mpi::Ranks(MPI_COMM_SELF).threads(), available_cores());
}

}  // namespace
}  // namespace isograd::test
