#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include <isograd/io/model_file.hpp>

#include "cli/run.hpp"
#include "support/problems.hpp"
#include "support/wait_until.hpp"

namespace isograd::test {
namespace {

Arguments operator+(Arguments words, const Arguments& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Arguments on(std::size_t ranks, const Arguments& arguments) {
  return Arguments{"-n", std::to_string(ranks), ISOGRAD_MPI_PROGRAM} + arguments;
}

cli::Process start_mpirun(const Arguments& ranks, std::string_view input = {}) {
  // --quiet keeps mpirun from adding words of its own to an exit code that is not 0.
  const Arguments mpirun{ISOGRAD_MPIRUN, "--quiet"};
  return cli::Process(mpirun + ranks, {input, {"LSAN_OPTIONS=detect_leaks=0"}});
}

Outcome launch(const Arguments& ranks, std::string_view input = {}) {
  return {start_mpirun(ranks, input).wait()};
}

void expect_same_fit(const Outcome& found, const Outcome& expected) {
  ASSERT_EQ(expected.exit_code, 0) << expected.errors;
  ASSERT_EQ(found.exit_code, 0) << found.errors;
  for (const char* key : {"mse", "r2", "rows", "rows_dropped", "steps"}) {
    EXPECT_EQ(found.json()[key].number(), expected.json()[key].number()) << key;
  }
  EXPECT_EQ(bits(found.json()["coefficients"].numbers()),
            bits(expected.json()["coefficients"].numbers()));
  EXPECT_EQ(found.json()["features"].strings(), expected.json()["features"].strings());
  EXPECT_EQ(lines_of(found.errors).size(), lines_of(expected.errors).size()) << found.errors;
}

void expect_one_process(std::size_t ranks, Arguments arguments, std::string_view input = {}) {
  arguments.emplace_back("--json");
  const Outcome found = launch(on(ranks, arguments), input);
  expect_same_fit(found, run(arguments, {input}));
  EXPECT_EQ(found.json()["ranks"].number(), static_cast<double>(ranks));
}

void expect_one_message(const Outcome& outcome, std::string_view words) {
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_EQ(outcome.output, "");
  EXPECT_EQ(lines_of(outcome.errors).size(), 1U) << outcome.errors;
  EXPECT_TRUE(contains(outcome.errors, words));
}

// With a level that only the last rows have, a column to leave out, and missing cells.
std::string awkward_text(std::size_t rows) {
  std::ostringstream text;
  Random random(1);
  text << "size,day,kind,price\n";
  for (std::size_t row = 0; row < rows; ++row) {
    const double size = random.next();
    text << (row % 50 == 7 ? "NA" : std::to_string(size)) << ",2020-01-" << 10 + row % 19 << ','
         << (row + 5 > rows ? "rare"
             : row % 3 == 0 ? "flat"
                            : "house")
         << ',' << 3 * size + random.next() << '\n';
  }
  return text.str();
}

TEST(MpiProgram, SyntheticRowsGiveTheBitsOfOneProcess) {
  expect_one_process(1, {"fit", "synthetic:rows=5000,features=3"});
  expect_one_process(5, {"fit", "synthetic:rows=3,features=1"});
  expect_one_process(3, {"fit", "synthetic:rows=20001,features=9", "--dtype", "f32", "--shuffle",
                         "blocks", "--epochs", "2", "--residence", "stream"});
}

TEST(MpiProgram, FilesAndStandardInputGiveTheBitsOfOneProcess) {
  const TemporaryDirectory folder;
  const std::string text = awkward_text(2000);
  std::ofstream(folder / "a.csv") << text;
  ASSERT_EQ(run({"convert", folder / "a.csv", folder / "a.npy"}).exit_code, 0);
  ASSERT_EQ(run({"fit", folder / "a.csv", "-o", folder / "start.json"}).exit_code, 0);
  expect_one_process(3, {"fit", folder / "a.csv", "--init", folder / "start.json", "--l2", "1"});
  expect_one_process(3,
                     {"fit", folder / "a.csv", "--model", "exp(a)*size+b", "--start", "a=1,b=0.5"});
  expect_one_process(1, {"fit", "-"}, text);
  expect_one_process(2, {"fit", folder / "a.csv", "--dtype", "f32"});
  expect_one_process(3, {"fit", folder / "a.npy", "--features", "3,1", "--weights", "2"});
}

TEST(MpiProgram, OneRankWritesAndACheckpointResumesOnAnotherCount) {
  const TemporaryDirectory folder;
  const Arguments fit{"fit",
                      "synthetic:rows=3000,features=4",
                      "--shuffle",
                      "blocks",
                      "--optimizer",
                      "adam",
                      "--learning-rate",
                      "0.01",
                      "--json"};
  ASSERT_EQ(
      launch(on(3, fit + Arguments{"--epochs", "3", "--checkpoint", folder / "state"})).exit_code,
      0);
  const Arguments longer = fit + Arguments{"--epochs", "8", "-o"};
  expect_same_fit(launch(on(2, longer + Arguments{folder / "many", "--resume", folder / "state"})),
                  run(longer + Arguments{folder / "one"}));
  EXPECT_EQ(read_file(folder / "many"), read_file(folder / "one"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 3);
}

TEST(MpiProgram, ScaleSweepsRanksWithTheDigestsOfOneProcess) {
  const Arguments scale{"scale",     "synthetic:rows=3000,features=3",
                        "--work",    "gradient,fit",
                        "--driver",  "mini-batch",
                        "--shuffle", "blocks",
                        "--threads", "1",
                        "--repeats", "1",
                        "--json"};
  const Outcome found = launch(on(3, scale));
  ASSERT_EQ(found.exit_code, 0) << found.errors;
  const JsonValue runs = found.json()["runs"];
  const JsonValue alone = run(scale).json()["runs"];
  ASSERT_EQ(runs.size(), 9U);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    EXPECT_EQ(runs[index]["ranks"].number(), static_cast<double>(index % 3 + 1));
    EXPECT_EQ(runs[index]["digest"].string(), alone[index / 3]["digest"].string());
    EXPECT_FALSE(runs[index]["limit_gb_per_second"].is_null());
  }
  // The second rank sleeps while the first fails.
  expect_one_message(launch(on(2, {"scale", "--rows", "1000", "--driver", "full-batch",
                                   "--learning-rate", "1e30", "--epochs", "50"})),
                     "diverged");
}

TEST(MpiProgram, AnErrorOnAnyRankEndsAllWithOneMessage) {
  const TemporaryDirectory folder;
  const Arguments fit{"fit", "synthetic:rows=1000,features=2"};
  expect_one_message(launch(on(2, fit + Arguments{"--no-such"})), "--no-such");
  expect_one_message(launch(on(3, fit + Arguments{"--driver", "sgd"})), "--shuffle blocks");
  expect_one_message(launch(on(2, fit + Arguments{"-o", folder / "no/model"})), "no/model");
  std::ofstream(folder / "short.csv") << "x,y\n1,2\n2,3\n3\n4,5\n";
  expect_one_message(launch(on(3, {"fit", folder / "short.csv"})), "line 4");

  // As if the file were missing on the last rank's machine.
  std::ofstream(folder / "a.csv") << "x,y\n1,2\n2,3\n3,5\n";
  ASSERT_EQ(run({"convert", folder / "a.csv", folder / "a.npy"}).exit_code, 0);
  expect_one_message(launch(on(2, {"fit", folder / "a.npy"}) + Arguments{":"} +
                            on(1, {"fit", folder / "gone.npy"})),
                     "rank 2: cannot open");
}

TEST(MpiProgram, StandardInputIsRefusedOnSeveralRanks) {
  for (const Arguments& arguments : {Arguments{"fit", "-"},
                                     {"scale", "/dev/stdin"},
                                     {"fit", "table.csv", "--targets", "/dev/fd/0"},
                                     {"fit", "table.csv", "--resume", "-"}}) {
    expect_one_message(launch(on(2, arguments)), "standard input cannot be read on several ranks");
  }
}

TEST(MpiProgram, AFailedMpiCallEndsAllRanksWithOneMessage) {
  const Arguments fit{"fit", "synthetic:rows=1000,features=2"};
  const Arguments faulty_fit =
      Arguments{"env", "LD_PRELOAD=" ISOGRAD_MPI_FAULT_INJECTION,
                "ASAN_OPTIONS=verify_asan_link_order=0", ISOGRAD_MPI_PROGRAM} +
      fit;
  expect_one_message(launch(on(2, fit) + Arguments{":", "-n", "1"} + faulty_fit),
                     "rank 2: MPI failed: MPI_ERR_ROOT");
  expect_one_message(launch(Arguments{"-n", "3"} + faulty_fit), "MPI failed: MPI_ERR_ROOT");
}

TEST(MpiProgram, ASignalToAnotherRankMakesRankZeroWriteTheCheckpoint) {
  const TemporaryDirectory directory;
  const std::string checkpoint = directory / "state.json";
  const Arguments fit{"fit",
                      "synthetic:rows=1000,features=2",
                      "--learning-rate",
                      "1e-9",
                      "--epochs",
                      "1e12",
                      "--checkpoint",
                      checkpoint,
                      "--json"};
  const Arguments record_pid{"sh", "-c", R"(echo $$ >"$0" && exec "$@")", directory / "pid"};
  cli::Process mpirun = start_mpirun(on(1, fit) + Arguments{":", "-n", "1"} + record_pid +
                                     Arguments{ISOGRAD_MPI_PROGRAM} + fit);
  ASSERT_TRUE(wait_until([&] { return std::filesystem::exists(checkpoint); }));
  kill(std::stoi(read_file(directory / "pid")), SIGTERM);
  const Outcome outcome{mpirun.wait()};
  EXPECT_EQ(outcome.exit_code, 128 + SIGTERM);
  EXPECT_EQ(outcome.json()["steps"].number(), io::read_checkpoint(checkpoint).step);
  EXPECT_TRUE(contains(outcome.errors, "--resume " + checkpoint));
}

}  // namespace
}  // namespace isograd::test
