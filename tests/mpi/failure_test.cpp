#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include <isograd/error.hpp>

#include "mpi/group.hpp"
#include "mpi/ranks.hpp"

namespace isograd::test {
namespace {

template <class Exception>
std::string message_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

class MpiFailure : public testing::Test {
 protected:
  const mpi::Ranks ranks{MPI_COMM_WORLD};
  const bool last = ranks.rank() + 1 == ranks.size();
  const Engine engine{{.threads = 1}};
  Problem<double> problem{{3000, 2}, 1};
  const DatasetView<double> view = problem.view(Storage::one_table);
  const mpi::DistributedData data = spread(engine, ranks, view, Split::even);

  // Whatever a test did, the ranks are still in step.
  void TearDown() override {
    EXPECT_EQ(bits(fit(engine, data, {.l2 = 1})), bits(fit(engine, view, {.l2 = 1})));
  }

  void expect_refusal(const FitOptions& options, const std::string& words) {
    traffic = {};
    const auto message = message_of<ArgumentError>([&] { fit(engine, data, options); });
    EXPECT_NE(message.find(words), std::string::npos) << message;
    EXPECT_EQ(traffic.sent + traffic.received, 0U);
  }
};

class FailingRows final : public ProblemSource<double> {
 public:
  FailingRows(const Problem<double>& problem, std::function<void()> on_read)
      : ProblemSource(problem), on_read_(std::move(on_read)) {}

  void read(std::size_t first, std::size_t count, double* table) const override {
    on_read_();
    ProblemSource::read(first, count, table);
  }

 private:
  std::function<void()> on_read_;
};

TEST_F(MpiFailure, AFailedMpiCallThrowsWithoutFurtherCommunication) {
  MPI_Comm communicator = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
  MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
  const mpi::Ranks returning_ranks(communicator);
  MPI_Comm_free(&communicator);
  traffic = {};
  if (last) {
    std::byte byte{};
    const auto receive_from_invalid_rank = [&] {
      returning_ranks.group().receive({&byte, 1}, ranks.size());
    };
    EXPECT_THROW(returning_ranks.together(receive_from_invalid_rank), mpi::CommunicationError);
  }
  EXPECT_EQ(traffic.collective, 0U);
}

TEST_F(MpiFailure, ASourceThatThrowsOnOneRankEndsAll) {
  // From the first read, which on most ranks is of straddling rows, to one deep in the descent.
  for (const int good_reads : {0, 1, 2, 9, 30}) {
    int reads = 0;
    const FailingRows rows(problem, [&] {
      if (last && reads++ == good_reads) {
        throw IoError("the disk is gone");
      }
    });
    EXPECT_EQ(message_of<IoError>([&] {
                fit(engine, mpi::DistributedData(engine, ranks, rows),
                    {.epochs = 50, .gradient = GradientMethod::stream});
              }),
              "the disk is gone");
  }
}

TEST_F(MpiFailure, LackOfMemoryBetweenPassesEndsAll) {
  const auto work = [&] {
    fit(engine, data);
    if (last) {
      throw std::bad_alloc();
    }
    fit(engine, data);
  };
  EXPECT_THROW(ranks.together(work), std::bad_alloc);
}

TEST_F(MpiFailure, AllThrowTheFirstRanksMessage) {
  const auto work = [&] {
    if (ranks.rank() >= ranks.size() / 2) {
      throw DataError("from " + std::to_string(ranks.rank()));
    }
  };
  EXPECT_EQ(message_of<DataError>([&] { ranks.together(work); }),
            "from " + std::to_string(ranks.size() / 2));
}

TEST_F(MpiFailure, ACallersExceptionKeepsItsTypeOnItsOwnRank) {
  FitOptions options{.epochs = 5};
  if (last) {
    options.callback = [](const Progress&) -> bool { throw std::out_of_range("mine"); };
  }
  const auto work = [&] { fit(engine, data, options); };
  EXPECT_EQ(last ? message_of<std::out_of_range>(work) : message_of<Error>(work), "mine");
}

TEST_F(MpiFailure, OneRanksCallbackStopsAllAtTheSameStep) {
  const FitOptions plain{.epochs = 50, .shuffle = Shuffle::blocks};
  FitOptions stopping = plain;
  stopping.callback = [](const Progress& progress) { return progress.epoch < 3; };
  const FitResult result = fit(engine, data, last ? stopping : plain);
  EXPECT_EQ(result.status, Status::stopped);
  EXPECT_EQ(bits(result), bits(fit(engine, view, stopping)));
}

TEST_F(MpiFailure, OneRankMayKeepCheckpointsAlone) {
  int saved = 0;
  const FitOptions saving{.on_checkpoint = [&](const Checkpoint&) { ++saved; },
                          .checkpoint_seconds = 0};
  const FitResult result = fit(engine, data, last ? saving : FitOptions{});
  EXPECT_EQ(saved > 0, last);
  EXPECT_EQ(bits(result), bits(fit(engine, view, saving)));
}

TEST_F(MpiFailure, ANanIsNamedByItsRowInTheWholeDataset) {
  const double kept = std::exchange(problem.at(2900, 1), NAN);
  EXPECT_EQ(message_of<DataError>([&] { fit(engine, spread(engine, ranks, view)); }),
            "row 2901 (counting from 1): feature x2 is NaN");
  problem.at(2900, 1) = kept;
}

TEST_F(MpiFailure, SerialMethodsAreRefusedBeforeAnyPass) {
  expect_refusal({.driver = Driver::sgd}, "--driver mini-batch with --shuffle blocks");
  expect_refusal({.driver = Driver::mini_batch}, "use --shuffle blocks");
  expect_refusal({.shuffle = Shuffle::replacement}, "use --shuffle blocks");
  expect_refusal({.batch_size = 300, .shuffle = Shuffle::blocks}, "use --batch-size 512");
  expect_refusal({.validation = 0.2}, "validation split");

  const std::uint64_t chosen[] = {5, 2999};
  Parameters gradient;
  EXPECT_THROW(mse_gradient(engine, data, {{1, 2}}, gradient, {.rows = chosen}), ArgumentError);
  EXPECT_THROW(fit(engine, {engine, ranks, view.row_range(0, 0)}), Error);
  EXPECT_THROW(mpi::Ranks{MPI_COMM_NULL}, ArgumentError);
}

TEST_F(MpiFailure, RanksThatDisagreeGetAnErrorAndNoHang) {
  if (ranks.size() == 1) {
    GTEST_SKIP() << "one rank cannot disagree";
  }
  DatasetView<double> narrow = view;
  narrow.x.columns = last ? 1 : 2;
  EXPECT_EQ(message_of<ArgumentError>([&] { mpi::DistributedData(engine, ranks, narrow); }),
            "rank " + std::to_string(ranks.size() - 1) +
                " has 1 features, 1 targets and no weights in double, but rank 0 has 2 features, 1 "
                "targets and no weights in double");
  EXPECT_THROW(mpi::DistributedData::from_whole(engine, ranks, view.row_range(0, last ? 9 : 10)),
               DataError);
  EXPECT_THROW(fit(engine, data, {.learning_rate = 0.1, .epochs = last ? 2 : 3}), ArgumentError);
  EXPECT_THROW(fit(engine, data, {.shuffle = Shuffle::blocks, .seed = ranks.rank()}),
               ArgumentError);
  Parameters gradient;
  EXPECT_THROW(mse_gradient(engine, data, {std::vector<double>(last ? 3 : 2)}, gradient),
               ArgumentError);
}

}  // namespace
}  // namespace isograd::test
