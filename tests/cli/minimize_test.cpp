#include <cmath>

#include "cli/run.hpp"

namespace isograd::test {
namespace {

TEST(MinimizeCommand, NeedsNoSettings) {
  const Arguments arguments{"minimize", "(1-x)^2 + 100*(y-x^2)^2", "--start", "x=-1.2,y=1"};
  const JsonValue result = run_json(arguments);
  EXPECT_EQ(result["status"].string(), "converged");
  EXPECT_EQ(result["variables"].strings(), (std::vector<std::string>{"x", "y"}));
  EXPECT_NEAR(result["point"][0].number(), 1, 1e-7);
  EXPECT_NEAR(result["point"][1].number(), 1, 1e-7);
  EXPECT_LT(result["value"].number(), 1e-14);
  EXPECT_LT(result["gradient_norm"].number(), 1e-6);
  EXPECT_TRUE(run(arguments).output.starts_with("converged: "));
}

TEST(MinimizeCommand, TakesTheTextbooksStepsAndWritesThem) {
  const TemporaryDirectory directory;
  const JsonValue result =
      run_json({"minimize", "x^2 - 4*x + 5", "--start", "x=0", "--learning-rate", "0.1", "--steps",
                "2e1", "--history", directory / "h.csv"});
  EXPECT_EQ(result["status"].string(), "completed");
  EXPECT_NEAR(result["point"][0].number(), 1.976941569907863, 1e-10);
  const std::vector<std::string> lines = lines_of(read_file(directory / "h.csv"));
  ASSERT_EQ(lines.size(), 22U);
  EXPECT_EQ(lines[0], "step,epoch,rate,loss,gradient_norm,x");
  EXPECT_TRUE(lines[1].starts_with("0,0,0.1,5,"));
  EXPECT_NEAR(std::stod(lines[3].substr(lines[3].rfind(',') + 1)), 0.72, 1e-10);

  EXPECT_EQ(run_json({"minimize", "x^4 - 4*x + 10", "--start", "x=2", "--learning-rate", "0.01",
                      "--step", "1e-5", "--tolerance", "1e-6"})["steps"]
                .number(),
            121);
}

TEST(MinimizeCommand, PassesOnTheRuleAndTheSchedule) {
  const auto end = [](const Arguments& more) {
    Arguments arguments{"minimize", "x", "--start", "x=0", "--learning-rate", "1", "--steps", "2"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run_json(arguments)["point"][0].number();
  };
  EXPECT_NEAR(end({"--decay", "1"}), -1.5, 1e-9);
  EXPECT_NEAR(end({"--schedule", "exponential", "--decay", "0.75"}), -1.25, 1e-9);
  EXPECT_NEAR(end({"--optimizer", "AdaGrad"}), -1 - std::sqrt(0.5), 1e-6);
}

TEST(MinimizeCommand, ExitsWithOneWhenThereIsNoAnswer) {
  EXPECT_EQ(run_json({"minimize", "x^2", "--start", "x=1", "--learning-rate", "1.5"}, 1)["status"]
                .string(),
            "diverged");
  EXPECT_EQ(run_json({"minimize", "x^6 - 4*x^2", "--start", "x=0", "--learning-rate", "0.01"},
                     1)["status"]
                .string(),
            "stalled");
}

TEST(MinimizeCommand, UnattainedInfimumAndVanishingStepAreStalled) {
  for (const Arguments& arguments :
       {Arguments{"minimize", "x^2+1/y", "--start", "x=1,y=1"},
        Arguments{"minimize", "log(1+exp(-x))", "--start", "x=0"},
        Arguments{"minimize", "(x-1)^2", "--start", "x=1e20", "--step", "1e-8"}}) {
    EXPECT_EQ(run_json(arguments, 1)["status"].string(), "stalled") << arguments[1];
  }
}

TEST(MinimizeCommand, ListsTheDistinctMinimaOfSeveralStarts) {
  const TemporaryDirectory directory;
  const JsonValue result = run_json({"minimize", "x^6 - 4*x^2 + 10 + y^2", "--start", "x=1.5,y=1",
                                     "--start", "y=1,x=-1.5", "--start", "x=1.2,y=0",
                                     "--learning-rate", "0.01", "--history", directory / "h.csv"});
  EXPECT_EQ(result["runs"].size(), 3U);
  EXPECT_NEAR(result["runs"][1]["point"][0].number(), -1.0745699, 1e-6);
  ASSERT_EQ(result["minima"].size(), 2U);
  EXPECT_NEAR(result["minima"][1]["value"].number(), 6.9207986, 1e-6);
  const std::vector<std::string> lines = lines_of(read_file(directory / "h.csv"));
  EXPECT_TRUE(lines.front().starts_with("run,step,"));
  EXPECT_TRUE(lines.back().starts_with("3,"));
}

TEST(MinimizeCommand, AHistoryOnStandardOutputStandsAlone) {
  Arguments command{"minimize", "x^2",     "--start", "x=1",       "--learning-rate",
                    "0.25",     "--steps", "2",       "--history", "-"};
  EXPECT_EQ(lines_of(run(command).output).size(), 4U);
  command.emplace_back("--json");
  EXPECT_TRUE(refuses(command, "cannot both go to standard output"));
}

TEST(MinimizeCommand, RefusesStartsThatCannotWork) {
  EXPECT_TRUE(refuses({"minimize", "x^2", "--start", "x=1", "--start", "y=1"}, "another has y"));
  EXPECT_TRUE(refuses({"minimize", "sqrt(x)", "--start", "x=-1"}, "no finite value at x = -1"));
  EXPECT_TRUE(refuses({"minimize", "x^2", "--start", "x=1,x=2"}, "--start: 'x' is given twice"));
  EXPECT_TRUE(refuses({"minimize", "x^2", "--start", "1"}, "NAME=VALUE"));
}

}  // namespace
}  // namespace isograd::test
