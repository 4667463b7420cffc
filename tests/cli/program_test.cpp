#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <thread>

#include <isograd/error.hpp>

#include "cli/engine_options.hpp"
#include "cli/json.hpp"
#include "cli/parser.hpp"
#include "cli/run.hpp"
#include "cli/signals.hpp"
#include "cli/text_table.hpp"

namespace isograd::test {
namespace {

using cli::Json;

TEST(Program, ExplainsItself) {
  EXPECT_TRUE(run({"--version"}).output.starts_with("isograd 0."));
  EXPECT_TRUE(contains(run({"--help"}).output, "  minimize  "));
  const Outcome help = run({"minimize", "--help"});
  EXPECT_EQ(help.exit_code, 0);
  EXPECT_TRUE(contains(help.output, "Descent:\n"));
  EXPECT_TRUE(contains(help.output, "Examples:\n  isograd minimize"));
  EXPECT_EQ(run({}).exit_code, 2);
}

TEST(Program, BadUsageGetsOneMessageThatNamesTheOption) {
  EXPECT_TRUE(refuses({"deriv\n"}, "'deriv\\n' is not a command"));
  EXPECT_TRUE(refuses({"derive", "x"}, "--at is required"));
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{"--colour"}, "--colour"},
      {{"--steps"}, "--steps"},
      {{"--steps", "1.5"}, "--steps: expected a whole number"},
      {{"--steps", "-1"}, "--steps: expected a whole number"},
      {{"--steps", "1e30"}, "--steps: expected a whole number"},
      {{"--steps", "1", "--steps", "2"}, "--steps"},
      {{"--learning-rate", "nan"}, "--learning-rate: expected a positive number, not 'nan'"},
      {{"--optimizer", "newton"}, "one of plain, momentum"},
      {{"--plot", "a.gif"}, "--plot: expected a name that ends in .svg"}};
  for (const auto& [more, words] : cases) {
    Arguments arguments{"minimize", "x^2", "--start", "x=1"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    EXPECT_TRUE(refuses(arguments, words));
  }
}

TEST(Program, NoticesGoToStandardErrorUnlessQuiet) {
  EXPECT_EQ(run({"minimize", "x^2", "--start", "x=1,y=1"}).errors,
            "isograd: note: the expression does not use 'y'\n");
  EXPECT_EQ(run({"minimize", "x^2", "--start", "x=1,y=1", "--quiet"}).errors, "");
}

TEST(Program, AFailedWriteIsAnError) {
  const TemporaryDirectory directory;
  const int read_only = open((directory / "out").c_str(), O_RDONLY | O_CREAT, 0600);
  const Outcome outcome = run({"--version"}, {.output = read_only});
  close(read_only);
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_TRUE(contains(outcome.errors, "cannot write to standard output"));
}

TEST(Program, AClosedPipeEndsItQuietly) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  close(ends[0]);
  const Outcome outcome = run({"--help"}, {.output = ends[1]});
  close(ends[1]);
  EXPECT_EQ(outcome.exit_code, 128 + SIGPIPE);
  EXPECT_EQ(outcome.errors, "");
}

TEST(Program, ShowsProgressOnATerminalAndStopsWithAResultOnASignal) {
  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
  const int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY);
  cli::Process process({ISOGRAD_PROGRAM, "minimize", "x^2", "--start", "x=1", "--learning-rate",
                        "1e-9", "--steps", "1e9", "--json"},
                       {.errors = terminal});
  close(terminal);
  std::string shown;
  for (char letter = 0; !shown.ends_with("value") && read(screen, &letter, 1) == 1;) {
    shown += letter;
  }
  EXPECT_TRUE(contains(shown, "/1000000000  value"));
  kill(process.id(), SIGTERM);
  const Outcome outcome{process.wait()};
  close(screen);
  EXPECT_EQ(outcome.exit_code, 128 + SIGTERM);
  EXPECT_EQ(outcome.json()["status"].string(), "stopped");
}

TEST(SignalWatchDeathTest, ASecondSignalKillsAfterHalfASecond) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto signal_twice = [] {
    const cli::SignalWatch watch;
    raise(SIGTERM);
    cli::write_standard_error(cli::stop_requested() ? "asked to stop" : "");
    std::this_thread::sleep_for(std::chrono::milliseconds(510));
    raise(SIGTERM);
  };
  EXPECT_EXIT(signal_twice(), testing::KilledBySignal(SIGTERM), "asked to stop");
}

TEST(SignalWatchDeathTest, RepeatsWithinHalfASecondAreOneSignal) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto repeat_signals = [] {
    {
      const cli::SignalWatch watch;
      raise(SIGTERM);
      raise(SIGTERM);
      raise(SIGINT);
    }
    raise(SIGTERM);
    std::_Exit(cli::stop_signal());
  };
  EXPECT_EXIT(repeat_signals(), testing::ExitedWithCode(SIGTERM), "");
}

TEST(Options, FillTheirTargets) {
  cli::Options options;
  cli::EngineChoice engine;
  std::vector<std::uint64_t> rows;
  std::optional<double> shift;
  std::optional<std::string> output;
  options.add("--rows", rows, cli::list_of(cli::count()), "");
  options.add("--shift", shift, cli::number(), "");
  options.add("-o,--output", output, cli::file_name(), "");
  engine.declare(options);
  cli::parse_arguments(
      "program", {}, options,
      {"--rows=1e8, 9007199254740993", "--shift", "-2.5", "--threads", "3", "--isa", "Reference"});
  EXPECT_EQ(rows, (std::vector<std::uint64_t>{100'000'000, 9'007'199'254'740'993}));
  EXPECT_EQ(shift, -2.5);
  EXPECT_TRUE(options.given("--shift"));
  EXPECT_FALSE(options.given("-o") || output);
  EXPECT_EQ(engine.make().threads(), 3U);
  EXPECT_EQ(engine.make().isa(), Isa::reference);
  EXPECT_THROW(cli::list_of(cli::count()).read("1,,2"), ArgumentError);
}

TEST(Json, NumbersAreShortestAndTextStaysText) {
  EXPECT_EQ(Json(std::vector{0.1, 1e23, 5e-324, -0.0, std::nan(""), HUGE_VAL}).text(),
            "[0.1, 1e+23, 5e-324, -0.0, null, null]");
  const Json object = Json::object({{"a\"\n", "\xff\\"}, {"b", std::optional<int>()}, {"c", true}});
  const JsonValue parsed(object.text());
  EXPECT_EQ(parsed["a\"\n"].string(), "\uFFFD\\");
  EXPECT_TRUE(parsed["b"].is_null());
  EXPECT_TRUE(parsed["c"].truth());
}

TEST(TextTable, AlignsByCharacters) {
  cli::TextTable table;
  table.add({"θ", "1"});
  table.add({"a\nb", "100"});
  EXPECT_EQ(table.text(), "θ       1\na\\nb  100\n");
}

}  // namespace
}  // namespace isograd::test
