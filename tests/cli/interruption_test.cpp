#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <random>
#include <thread>

#include <isograd/error.hpp>
#include <isograd/io/model_file.hpp>

#include "cli/data_options.hpp"
#include "cli/fit/checkpoints.hpp"
#include "cli/scratch.hpp"
#include "cli/signals.hpp"
#include "support/wait_until.hpp"

namespace isograd::test {
namespace {

using cli::Process;

class Interruption : public Scratch {
 protected:
  std::uint64_t saved_step() const {
    return std::filesystem::exists(state) ? io::read_checkpoint(state).step : 0;
  }

  // Starts a run that would go on for hours, and returns once it has saved a new checkpoint.
  std::unique_ptr<Process> start(const Arguments& command) const {
    const std::uint64_t step = saved_step();
    auto process =
        std::make_unique<Process>(Arguments{ISOGRAD_PROGRAM} + command +
                                  Arguments{"--epochs", "1e12", "--checkpoint", state, "--json"});
    for (siginfo_t ended{}; saved_step() == step && ended.si_pid == 0;) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      waitid(P_PID, process->id(), &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    return process;
  }

  void expect_unbroken_bits(const Arguments& command, std::uint64_t epoch_steps) const {
    const Arguments whole =
        command + Arguments{"--epochs", std::to_string(saved_step() / epoch_steps + 2)};
    EXPECT_EQ(parameters(run_json(whole + Arguments{"--resume", state})),
              parameters(run_json(whole)));
  }

  std::string npy_table() const {
    std::string text = "x,y\n";
    for (int row = 0; row < 5000; ++row) {
      text += std::to_string(row % 7) + "," + std::to_string(row % 11) + "\n";
    }
    run_json({"convert", put("t.csv", text), folder / "t.npy"});
    return folder / "t.npy";
  }

  const std::string state = folder / "state.json";
};

TEST_F(Interruption, ARunKilledAgainAndAgainResumesToTheSameBits) {
  // Its epochs are long enough to have a checkpoint in the middle.
  const Arguments command{"fit",
                          "synthetic:rows=1024000",
                          "--batch-size",
                          "1024",
                          "--shuffle",
                          "blocks",
                          "--optimizer",
                          "adam",
                          "--learning-rate",
                          "0.01",
                          "--decay",
                          "0.1"};
  const std::vector<Isa> isas = available_isas();
  std::mt19937 random(5);
  for (std::size_t kills = 0; kills < 12; ++kills) {
    const auto process = start(
        command + (kills == 0 ? Arguments{} : Arguments{"--resume", state}) +
        Arguments{"--checkpoint-seconds", "0", "--threads", std::to_string(1 + kills % 3), "--isa",
                  std::string(name(isas[isas.size() - 1 - kills % 2 % isas.size()]))});
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 8000));
    kill(process->id(), SIGKILL);
    const cli::ProcessResult result = process->wait();
    ASSERT_EQ(result.exit_code, 128 + SIGKILL) << result.errors;
  }
  expect_unbroken_bits(command, 1000);
}

TEST_F(Interruption, ASignalSavesTheModelAndTheStateItStoppedIn) {
  const Arguments command{"fit", line30, "--driver", "sgd", "--learning-rate", "0.001"};
  const auto process = start(command + Arguments{"-o", model});
  kill(process->id(), SIGTERM);
  const Outcome outcome{process->wait()};
  EXPECT_EQ(outcome.exit_code, 128 + SIGTERM);
  EXPECT_EQ(outcome.json()["status"].string(), "stopped");
  EXPECT_EQ(outcome.json()["steps"].number(), saved_step());
  EXPECT_EQ(io::read_model(model).models.at(0).coefficients,
            outcome.json()["coefficients"].numbers());
  EXPECT_TRUE(contains(outcome.errors, "--resume " + state));
  expect_unbroken_bits(command, 30);
}

TEST_F(Interruption, ACheckpointServesOnlyItsOwnRun) {
  const JsonValue first = run_json({"fit", line30, "--driver", "sgd", "--checkpoint", state});
  const Arguments resume{"fit", "--driver", "sgd", "--resume", state};
  EXPECT_EQ(parameters(run_json(resume + Arguments{line30})), parameters(first));
  EXPECT_TRUE(refuses(resume + Arguments{bundled("line28.csv")},
                      "state.json: the checkpoint was made from other data"));
  EXPECT_TRUE(refuses(resume + Arguments{line30, "--seed", "1"}, "state.json: the checkpoint"));
}

TEST_F(Interruption, ARunThatStartsAfreshKeepsTheEarlierCheckpoint) {
  const Arguments command{"fit",          line30, "--learning-rate", "0.001",
                          "--checkpoint", state,  "--epochs"};
  run_json(command + Arguments{"7"});
  run_json(command + Arguments{"9", "--resume", state});
  EXPECT_TRUE(contains(run(command + Arguments{"3"}).errors, "--resume " + state + ".1"));
  run_json(command + Arguments{"2"});
  EXPECT_EQ(io::read_checkpoint(state + ".1").step, 9U);
  EXPECT_EQ(io::read_checkpoint(state + ".2").step, 3U);
  EXPECT_EQ(saved_step(), 2U);
}

TEST_F(Interruption, TheCheckpointBackupAvoidsEveryOtherFile) {
  const Arguments command{"fit", line30, "--learning-rate", "0.001", "--checkpoint", state};
  run_json(command + Arguments{"--epochs", "7"});
  std::filesystem::create_symlink("state.json.2", folder / "link");
  run_json({"fit", line30, "-o", state + ".3"});
  const Outcome outcome =
      run(command + Arguments{"--epochs", "3", "-o", folder / "./state.json.1", "--history",
                              folder / "link", "--init", state + ".3"});
  EXPECT_TRUE(contains(outcome.errors, "--resume " + state + ".4"));
  EXPECT_EQ(io::read_model(state + ".1").models.size(), 1U);
  EXPECT_TRUE(read_file(state + ".2").starts_with("step,epoch"));
  EXPECT_EQ(io::read_model(state + ".3").models.size(), 1U);
  EXPECT_EQ(io::read_checkpoint(state + ".4").step, 7U);
  EXPECT_EQ(saved_step(), 3U);
}

// Exits with 0 if a signal alone, with no further offer(), writes the pending state.
[[noreturn]] void signal_between_checkpoints() {
  bool written = false;
  {
    const TemporaryDirectory directory;
    const std::string path = directory / "state.json";
    const cli::Console console("test");
    const cli::SignalWatch watch;
    cli::CheckpointFile file(path, 1e9, {}, {}, console);
    Checkpoint checkpoint;
    for (checkpoint.step = 1; checkpoint.step <= 2; ++checkpoint.step) {
      file.offer(checkpoint);
    }
    const bool pending = io::read_checkpoint(path).step == 1;
    raise(SIGTERM);
    written = pending && wait_until([&] { return io::read_checkpoint(path).step == 2; });
  }
  std::_Exit(written ? 0 : 1);
}

TEST(CheckpointFileDeathTest, ASignalWritesThePendingStateDuringALongStep) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(signal_between_checkpoints(), testing::ExitedWithCode(0), "");
}

TEST_F(Interruption, AFileCutShortWhileInUseIsAnError) {
  for (const char* residence : {"memory", "stream"}) {
    const std::string table = npy_table();
    std::filesystem::remove(state);
    const auto process =
        start({"fit", table, "--gradient", "stream", "--residence", residence, "-o", model});
    std::filesystem::resize_file(table, 200);
    const cli::ProcessResult result = process->wait();
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_EQ(lines_of(result.errors).size(), 1U);
    EXPECT_TRUE(contains(result.errors, "t.npy"));
    EXPECT_FALSE(std::filesystem::exists(model));
  }
}

TEST_F(Interruption, ALossWithinTheLastPageIsSeenToo) {
  const std::string table = npy_table();
  const cli::LoadedData data = cli::DataChoice{table, {}}.load(Engine());
  EXPECT_NO_THROW(data.require_whole());
  std::filesystem::resize_file(table, std::filesystem::file_size(table) - 8);
  EXPECT_THROW(data.require_whole(), IoError);
}

}  // namespace
}  // namespace isograd::test
