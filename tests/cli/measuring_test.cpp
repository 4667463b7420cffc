#include <fstream>
#include <set>

#include "cli/run.hpp"
#include "cli/scale/charts.hpp"
#include "cli/scale/report.hpp"
#include "cli/verification.hpp"

namespace isograd::test {
namespace {

using measure::Work;

constexpr const char* small = "synthetic:rows=700,features=3";

TEST(Generate, WritesTheRowsThatSyntheticDataStandsFor) {
  const TemporaryDirectory folder;
  for (const std::string dtype : {"f64", "f32"}) {
    const JsonValue direct =
        run_json({"fit", "synthetic:rows=900,features=3,seed=5,noise=0.01,condition=3,offset=2",
                  "--dtype", dtype});
    for (const std::string name : {"table.npy", "table.csv"}) {
      const JsonValue made =
          run_json({"generate", folder / name, "--rows", "900", "--features", "3", "--seed", "5",
                    "--noise", "0.01", "--condition", "3", "--offset", "2", "--dtype", dtype});
      const JsonValue fitted = run_json({"fit", folder / name, "--dtype", dtype});
      EXPECT_EQ(fitted["coefficients"].numbers(), direct["coefficients"].numbers());
      for (std::size_t feature = 0; feature < 3; ++feature) {
        EXPECT_NEAR(fitted["coefficients"][feature].number(),
                    made["true_weights"][feature].number(), 0.01);
      }
      EXPECT_NEAR(fitted["intercept"].number(), made["true_intercept"].number(), 0.01);
    }
  }
}

TEST(Generate, WritesCsvAloneToStandardOutput) {
  const std::vector<std::string> lines = lines_of(run({"generate", "-", "--rows", "4"}).output);
  ASSERT_EQ(lines.size(), 5U);
  EXPECT_EQ(lines[0], "x1,y");
}

TEST(Generate, RefusesBadRequestsAndKeepsTheOldFile) {
  const TemporaryDirectory folder;
  const std::string path = folder / "old.csv";
  std::ofstream(path) << "kept";
  EXPECT_TRUE(refuses({"generate", path}, "--rows"));
  EXPECT_TRUE(refuses({"generate", path, "--rows", "0"}, "--rows"));
  EXPECT_TRUE(refuses({"generate", path, "--rows", "9", "--condition", "0.5"}, "condition"));
  EXPECT_TRUE(refuses({"generate", path, "--rows", "1e14", "--features", "999"}, "old.csv"));
  EXPECT_TRUE(refuses({"generate", folder / "table.xlsx", "--rows", "9"}, ".npy or .csv"));
  EXPECT_TRUE(refuses({"generate", "-", "--rows", "9", "--json"}, "standard output"));
  EXPECT_EQ(read_file(path), "kept");
}

TEST(Verify, ChecksEveryEngineOnTheGradientAndEachDriver) {
  const JsonValue result = run_json({"verify", small, "--threads", "3,1"});
  EXPECT_TRUE(result["identical"].truth());
  const std::vector<std::string> works{"gradient", "full-batch", "mini-batch", "sgd"};
  ASSERT_EQ(result["checks"].size(), works.size());
  std::set<std::string> digests;
  for (std::size_t place = 0; place < works.size(); ++place) {
    const JsonValue check = result["checks"][place];
    EXPECT_EQ(check["work"].string(), works[place]);
    EXPECT_LT(check["textbook"]["difference"].number(), 1e-13);
    ASSERT_EQ(check["runs"].size(), 2 * available_isas().size());
    for (std::size_t engine = 0; engine < check["runs"].size(); ++engine) {
      EXPECT_EQ(check["runs"][engine]["isa"].string(), name(available_isas()[engine / 2]));
      EXPECT_EQ(check["runs"][engine]["threads"].number(), engine % 2 == 0 ? 1 : 3);
      digests.insert(check["runs"][engine]["digest"].string());
    }
  }
  EXPECT_EQ(digests.size(), works.size());
}

TEST(Verify, TakesRawTablesWeightsAndStreamedRows) {
  const std::string table = "a,w,y\n4e9,1,2\n4.1e9,2,3\n-7,0.5,1\n";
  const Outcome raw = run({"verify", "-", "--threads", "2"}, {.input = table});
  EXPECT_EQ(raw.exit_code, 0) << raw.errors;
  EXPECT_TRUE(contains(raw.output, "largest difference"));
  const Outcome weighted =
      run({"verify", "-", "--weights", "w", "--threads", "2"}, {.input = table});
  EXPECT_TRUE(contains(weighted.output, "textbook loop is left out"));
  const JsonValue streamed = run_json({"verify", small, "--residence", "stream", "--threads", "2"});
  EXPECT_TRUE(streamed["checks"][0]["textbook"].is_null());
  EXPECT_TRUE(
      refuses({"verify", small, "--isa", "reference", "--threads", "1"}, "nothing to check"));
}

TEST(Verify, NamesARowThatIsNotFiniteAsScaleDoes) {
  const TemporaryDirectory folder;
  const std::string path = folder / "table.npy";
  run_json({"generate", path, "--rows", "5"});
  std::string bytes = read_file(path);
  bytes.replace(bytes.size() - 24, 8, 8, '\xff');
  std::ofstream(path) << bytes;
  EXPECT_TRUE(refuses({"verify", path, "--threads", "2"}, "row 4"));
  EXPECT_TRUE(refuses({"scale", path}, "row 4"));
}

TEST(Verify, FailsAndNamesTheEngineWhoseBitsDiffer) {
  cli::Verification found{
      {{{Work::sgd},
        {{Isa::reference, 1, {1}, 7}, {Isa::avx2, 1, {1}, 7}, {Isa::avx2, 4, {1}, 7}}}}};
  EXPECT_EQ(found.exit_code(), 0);
  EXPECT_TRUE(contains(found.text(), "All 2 results"));
  found.checks[0].runs[2].digest = 6;
  EXPECT_EQ(found.exit_code(), 1);
  EXPECT_TRUE(contains(found.text(), "MISMATCH: sgd on avx2, 4 threads"));
  EXPECT_FALSE(contains(found.text(), "All 2 results"));
  EXPECT_FALSE(JsonValue(found.json().text())["identical"].truth());
}

// A gradient over a million rows of 32 bytes.
cli::scale::Run made_up(std::size_t threads, double seconds, bool weak = false) {
  return {.shape = {1'000'000 * (weak ? threads : 1), 3},
          .weak = weak,
          .threads = threads,
          .timing = {seconds, 0.1, 5},
          .digest = weak ? threads : 1};
}

TEST(Scale, WorksOutRatesAndTheLimitThatBinds) {
  cli::scale::Run one = made_up(1, 0.004);
  one.textbook_seconds = 0.02;
  one.peak_bytes_per_second = 10e9;
  one.peak_operations_per_second = 128e9;
  EXPECT_DOUBLE_EQ(one.rows_per_second(), 250e6);
  EXPECT_DOUBLE_EQ(one.bytes_per_second(), 8e9);
  EXPECT_DOUBLE_EQ(one.operations_per_second().value_or(0), 4e9);
  EXPECT_DOUBLE_EQ(one.speed_up_over_textbook().value_or(0), 5);
  EXPECT_DOUBLE_EQ(one.share_of_limit().value_or(0), 0.8);
  one.workload.work = Work::batched;
  one.peak_bytes_per_second = 100e9;
  EXPECT_DOUBLE_EQ(one.share_of_limit().value_or(0), 0.5);
  one.workload = {.work = Work::full_batch, .epochs = 5};
  EXPECT_DOUBLE_EQ(one.bytes_per_second(), 40e9);
}

TEST(Scale, WorksOutStrongAndWeakEfficiencyOverThreadsAndRanks) {
  std::vector<cli::scale::Run> runs{made_up(1, 8), made_up(4, 2.5), made_up(1, 8, true),
                                    made_up(4, 16, true), made_up(4, 2)};
  runs.back().ranks = 2;
  const auto standing = cli::scale::standings(runs);
  const std::vector<double> efficiencies{1, 0.8, 1, 0.5, 0.5};
  for (std::size_t place = 0; place < runs.size(); ++place) {
    EXPECT_DOUBLE_EQ(standing[place].efficiency.value_or(0), efficiencies[place]);
  }
  EXPECT_EQ(standing[1].same_bits, true);
  EXPECT_EQ(standing[3].same_bits, std::nullopt);

  const cli::Panel panel = cli::scale::chart_of(runs, {}).panels.front();
  ASSERT_EQ(panel.series.size(), 3U);
  EXPECT_EQ(panel.series[1].x, (std::vector<double>{1, 4, 8}));
  EXPECT_EQ(panel.series[1].y, (std::vector<double>{1, 3.2, 4}));

  EXPECT_TRUE(contains(cli::scale::tables(runs), "identical bits"));
  runs[1].digest = 2;
  EXPECT_TRUE(contains(cli::scale::tables(runs), "MISMATCH"));
}

TEST(Scale, RunsEveryCombinationAndMarksThoseThatMislead) {
  const std::string many = std::to_string(available_cores() + 1);
  const JsonValue result =
      run_json({"scale", "synthetic:rows=20000,features=4", "--threads", "1," + many, "--driver",
                "sgd", "--batch-size", "8,20000", "--epochs", "2", "--repeats", "2"});
  EXPECT_EQ(result["machine"]["cores"].number(), available_cores());
  const JsonValue runs = result["runs"];
  ASSERT_EQ(runs.size(), 6U);
  std::set<std::string> digests;
  for (std::size_t place = 0; place < runs.size(); ++place) {
    const JsonValue one = runs[place];
    EXPECT_EQ(one["work"].string(), place < 2 ? "sgd" : "mini-batch");
    EXPECT_EQ(one["repeats"].number(), 2);
    EXPECT_EQ(one["oversubscribed"].truth(), place % 2 == 1);
    EXPECT_EQ(one["too_small_for_threads"].truth(), place == 1 || place == 3);
    EXPECT_NEAR(one["rows_per_second"].number() * one["seconds"].number(), 40000, 1e-6);
    // The noise has a variance of 0.01.
    EXPECT_NEAR(one["target_loss"].number(), 0.0101, 3e-4);
    EXPECT_TRUE(one["same_bits"].truth());
    digests.insert(one["digest"].string());
  }
  EXPECT_EQ(digests.size(), 3U);
}

TEST(Scale, GivesStreamedAndStoredRowsTheSameBits) {
  const auto runs = [](const std::string& residence) {
    return run_json({"scale", small, "--work", "gradient,batched,numerical,fit,generate",
                     "--scaling", "weak", "--threads", "2", "--repeats", "1", "--residence",
                     residence})["runs"];
  };
  const JsonValue stored = runs("auto");
  const JsonValue streamed = runs("stream");
  ASSERT_EQ(streamed.size(), 5U);
  EXPECT_TRUE(stored[0]["stored"].truth());
  for (std::size_t place = 0; place < streamed.size(); ++place) {
    EXPECT_EQ(streamed[place]["rows"].number(), 1400);
    EXPECT_FALSE(streamed[place]["stored"].truth());
    EXPECT_EQ(streamed[place]["digest"].string(), stored[place]["digest"].string());
  }
}

TEST(Scale, CutsAFileToSizeAndWritesCsv) {
  const TemporaryDirectory folder;
  const std::string table = folder / "table.csv";
  run_json({"generate", table, "--rows", "900", "--features", "3"});
  const Outcome outcome = run({"scale", table, "--rows", "700,900", "--features", "3,1",
                               "--repeats", "1", "-o", folder / "runs.csv"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.errors;
  const std::vector<std::string> lines = lines_of(read_file(folder / "runs.csv"));
  ASSERT_EQ(lines.size(), 5U);
  EXPECT_TRUE(contains(lines[0], "processor,cores"));
  EXPECT_TRUE(contains(lines[4], ",900,1,f64,"));
  const JsonValue made = run_json({"scale", small, "--threads", "1", "--repeats", "1"});
  EXPECT_TRUE(contains(lines[1], made["runs"][0]["digest"].string()));

  EXPECT_TRUE(refuses({"scale", table, "--rows", "901"}, "the data has 900"));
  EXPECT_TRUE(refuses({"scale", table, "--work", "generate"}, "synthetic"));
  EXPECT_TRUE(refuses({"scale", table, "-o", table}, "table.csv"));
  EXPECT_TRUE(refuses({"scale", "-o", folder / "runs.txt"}, ".csv or .json"));
  EXPECT_TRUE(refuses({"scale", "--driver", "sgd", "--gradient", "moments"}, "full-batch"));
}

TEST(Scale, SetsATargetThatCanBeReachedOnDataWithoutNoise) {
  const JsonValue result =
      run_json({"scale", std::string(small) + ",noise=0", "--driver", "full-batch", "--epochs",
                "60", "--threads", "1", "--repeats", "1"});
  EXPECT_FALSE(result["runs"][0]["seconds_to_loss"].is_null());
}

TEST(Scale, ToursThreadsSizesAndDriversByDefault) {
  const JsonValue runs = run_json({"scale", small, "--repeats", "1", "--epochs", "3"})["runs"];
  std::set<std::string> seen;
  for (std::size_t place = 0; place < runs.size(); ++place) {
    seen.insert(runs[place]["sweep"].string() + " " + runs[place]["work"].string());
  }
  EXPECT_EQ(seen, (std::set<std::string>{"Threads gradient", "Threads batched", "Threads numerical",
                                         "Threads fit", "Size gradient", "Drivers full-batch",
                                         "Drivers mini-batch", "Drivers sgd"}));
}

}  // namespace
}  // namespace isograd::test
