#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "cli/system/shell.hpp"
#include "support/wait_until.hpp"

namespace isograd::test {
namespace {

namespace fs = std::filesystem;

class OutputTarget : public ShellTest {
 protected:
  void expect_success(const std::string& script) const {
    const Outcome outcome = run_script("set -e -o pipefail\n" + script);
    EXPECT_EQ(outcome.exit_code, 0) << script << '\n' << outcome.errors;
  }

  // Standard output is a non-blocking pipe that is read only once it is full.
  static Outcome run_with_nonblocking_pipe(const Arguments& arguments) {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    fcntl(ends[1], F_SETPIPE_SZ, 4096);
    cli::Process process(Arguments{ISOGRAD_PROGRAM} + arguments, {.output = ends[1]});
    EXPECT_TRUE(wait_until([&] {
      pollfd request{ends[1], POLLOUT, 0};
      return poll(&request, 1, 0) == 0;
    }));
    close(ends[1]);
    std::string output;
    std::array<char, 512> buffer{};
    for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;) {
      output.append(buffer.data(), size);
    }
    close(ends[0]);
    Outcome outcome{process.wait()};
    outcome.output = output;
    return outcome;
  }
};

TEST_F(OutputTarget, ADescriptorIsWrittenInPlace) {
  expect_success(R"("$isograd" fit "$line30" -o model.json; ln -s /dev/fd/3 link
                    "$isograd" predict model.json "$line30" -o expected.csv)");
  const std::string expected = read_file(folder / "expected.csv");
  for (const char* path :
       {"/dev/fd/3", "/proc/self/fd/3", "/proc/thread-self/fd/3", "link", "/dev/../dev/fd//3"}) {
    put("log", "before\n");
    expect_success(fmt::format(R"("$isograd" predict model.json "$line30" -o {0} 3>>log
      {{ echo before >&3; "$isograd" predict model.json "$line30" -o {0}; echo after >&3; }} 3>shared)",
                               path));
    EXPECT_EQ(read_file(folder / "log"), "before\n" + expected) << path;
    EXPECT_EQ(read_file(folder / "shared"), fmt::format("before\n{}after\n", expected)) << path;
  }
  put("log", "before\n");
  expect_success(R"(exec 3>>log; "$isograd" predict model.json "$line30" -o /proc/$$/fd/3; true)");
  EXPECT_EQ(read_file(folder / "log"), "before\n" + expected);
}

TEST_F(OutputTarget, NothingIsAddedToAFileOnStandardOutput) {
  for (const auto& [command, name] : {std::pair{R"(convert "$line30")", "expected.npy"},
                                      {"generate --rows 20", "expected.csv"},
                                      {R"(fit "$line30" -o)", "expected.json"},
                                      {"minimize x^2 --start x=1 --history", "expected.csv"}}) {
    expect_success(fmt::format("\"$isograd\" {} {}", command, name));
    for (const char* target :
         {"/dev/fd/1 >actual", "/dev/stdout >actual", "/proc/self/fd/1 | cat >actual",
          "/dev/fd/3 3>&1 | cat >actual", "/dev/fd/3 3>actual", "actual >actual"}) {
      expect_success(fmt::format("\"$isograd\" {} {}", command, target));
      EXPECT_EQ(read_file(folder / "actual"), read_file(folder / name)) << command << ' ' << target;
    }
  }
}

TEST_F(OutputTarget, TwoResultsCannotShareStandardOutput) {
  const std::string fit = R"(set -o pipefail; "$isograd" fit "$line30" )";
  expect_error(run_script(fit + "--json -o /dev/fd/3 3>&1 | cat"), "--json and a file");
  expect_error(run_script(fit + "-o /dev/fd/1 --history - | cat"), "only one file");
  expect_success(fit + "--json -o /dev/null --history /dev/null >/dev/null");
}

TEST_F(OutputTarget, AnUnusableDescriptorIsAnError) {
  const std::string fit = R"("$isograd" fit "$line30" )";
  put("log", "before\n");
  expect_error(run_script(fit + "-o /dev/fd/3 3<log"), "cannot write /dev/fd/3");
  expect_error(run_script(fit + "--checkpoint /dev/fd/3 3>>log"), "--checkpoint needs a file");
  EXPECT_EQ(read_file(folder / "log"), "before\n");
  // The history file would be opened as descriptor 3.
  expect_error(run_script(fit + "--history history.csv -o /dev/fd/3 3>&-"), "3 is not open");
  EXPECT_FALSE(fs::exists(folder / "history.csv"));
}

TEST_F(OutputTarget, ADirectoryNamedFdIsNotADescriptor) {
  fs::create_directory(folder / "fd");
  put("fd/1", "before\n");
  const Outcome outcome = run_script(R"("$isograd" fit "$line30" --json -o fd/1)");
  EXPECT_EQ(outcome.json()["rows"].number(), 30);
  EXPECT_EQ(JsonValue(read_file(folder / "fd/1"))["format"].string(), "isograd-model");
}

TEST_F(OutputTarget, AFileDoesNotReplaceAClosedStandardError) {
  const std::string fit = R"("$isograd" fit "$line30" --epochs 3 --checkpoint state.json )";
  expect_success(fit + "-o expected.json");
  // The notice of the checkpoint's backup is printed while the model file is open.
  expect_success(fit + "-o model.json 2>&-");
  EXPECT_TRUE(fs::exists(folder / "state.json.1"));
  EXPECT_EQ(read_file(model), read_file(folder / "expected.json"));
}

TEST_F(OutputTarget, ANonBlockingPipeReceivesEverything) {
  // One result is written as a file, and the other is printed.
  for (const Arguments& arguments :
       {Arguments{"generate", "-", "--rows", "10000"},
        {"generate", "/dev/null", "--rows", "1", "--features", "10000", "--json"}}) {
    const Outcome outcome = run_with_nonblocking_pipe(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
    EXPECT_TRUE(outcome.output == run(arguments).output) << outcome.output.size() << " bytes";
  }
}

TEST_F(OutputTarget, TheFileSizeLimitIsAnErrorThatKeepsTheEarlierFile) {
  for (const char* command :
       {"generate out.csv --rows 1e4", "fit synthetic:rows=400,features=200 -o out.csv",
        "minimize x^2 --start x=1 --learning-rate 1e-4 --steps 500 --history out.csv",
        "generate - --rows 1e4 >redirected"}) {
    put("out.csv", "before\n");
    expect_error(run_script(fmt::format("ulimit -f 4; \"$isograd\" >/dev/null {}", command)),
                 "the file size limit (ulimit -f) is 4.0 KiB");
    EXPECT_EQ(read_file(folder / "out.csv"), "before\n") << command;
  }
  expect_success(R"(ulimit -f 4; "$isograd" generate out.csv --rows 20)");
}

TEST_F(OutputTarget, AnotherUsersFileInAStickyDirectoryFailsBeforeTheFit) {
  const std::string unprivileged = "setpriv --bounding-set=-all --inh-caps=-all ";
  if (geteuid() != 0 || run_script("mkdir -m 1777 sticky && mkdir -m 777 plain && "
                                   "echo before | tee sticky/other sticky/own plain/other && "
                                   "chmod 666 */other && chown 65534 sticky plain */other && " +
                                   unprivileged + "true")
                                .exit_code != 0) {
    GTEST_SKIP() << "only root can create another user's file";
  }
  const std::string fit = unprivileged + R"("$isograd" fit "$line30" )";
  for (const char* option : {"-o", "--history", "--checkpoint"}) {
    const Outcome outcome = run_script(fmt::format("{}{} sticky/other", fit, option));
    expect_error(outcome, "cannot replace sticky/other: it is another user's file in a sticky");
    EXPECT_EQ(outcome.output, "");
  }
  EXPECT_EQ(read_file(folder / "sticky/other"), "before\n");
  for (const char* path : {"sticky/own", "sticky/new", "plain/other"}) {
    expect_success(fmt::format("{}-o {}", fit, path));
  }
  expect_success(R"("$isograd" fit "$line30" -o sticky/other)");
}

TEST_F(OutputTarget, APlotIsWrittenWithSigchldIgnoredOrAnEmptyTmpdir) {
  if (run_script("gnuplot --version").exit_code != 0) {
    GTEST_SKIP() << "gnuplot is not installed";
  }
  for (const char* prefix : {"env --ignore-signal=CHLD", "env TMPDIR="}) {
    fs::remove(folder / "plot.svg");
    expect_success(fmt::format("{} \"$isograd\" derive x^2 --at x=3 --plot plot.svg", prefix));
    EXPECT_TRUE(contains(read_file(folder / "plot.svg"), "</svg>"));
  }
}

}  // namespace
}  // namespace isograd::test
