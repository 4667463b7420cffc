#include <unistd.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <string>
#include <utility>

#include <isograd/error.hpp>
#include <isograd/mpi.hpp>

#include "cli/commands.hpp"
#include "cli/program.hpp"
#include "io/output_path.hpp"
#include "mpi/group.hpp"
#include "mpi/program/abort_job.hpp"
#include "mpi/program/rank_team.hpp"
#include "mpi/program/scale.hpp"

namespace isograd::mpi {
namespace {

constexpr const char* program_name = "isograd-mpi";

// Rank 0 reads the command line first, and the others wait to hear whether there is work. So help
// and mistakes of usage are printed once.
class Start {
 public:
  explicit Start(Group& group) : group_(group) {}

  bool wait() { return group_.any(false); }

  // Only the first call counts.
  void announce(bool has_work) {
    if (!std::exchange(announced_, true)) {
      group_.any(has_work);
    }
  }

 private:
  Group& group_;
  bool announced_ = false;
};

// Launchers forward standard input to rank 0 alone, and may truncate or corrupt a large one.
void reject_standard_input(cli::Option& option) {
  option.store = [store = std::move(option.store)](std::string_view path) {
    if (path == "-" || io::find_named_descriptor(path) == STDIN_FILENO) {
      throw ArgumentError("standard input cannot be read on several ranks; give a file name");
    }
    store(path);
  };
}

// Runs a command on all ranks, so that rank 0 reports what fails on any.
class OnAllRanks final : public cli::Command {
 public:
  OnAllRanks(std::unique_ptr<cli::Command> command, Ranks ranks, Start& start)
      : command_(std::move(command)), ranks_(std::move(ranks)), start_(start) {}

  void declare(cli::Options& options) override {
    command_->declare(options);
    for (cli::Option& option : options.all()) {
      for (const char* input : {"DATA", "--targets", "--init", "--resume"}) {
        if (ranks_.size() > 1 && option.has_name(input)) {
          reject_standard_input(option);
        }
      }
    }
  }

  int run(const cli::Options& options, const cli::Console& console) override {
    int code = cli::exit_success;
    if (ranks_.rank() == 0) {
      start_.announce(true);
      ranks_.together([&] { code = command_->run(options, console); });
      return code;
    }
    try {
      ranks_.together([&] { follow(options, console.quietened()); });
    } catch (const std::exception&) {
      code = cli::exit_error;
    }
    return code;
  }

 private:
  void follow(const cli::Options& options, const cli::Console& console) {
    try {
      command_->run(options, console);
    } catch (const IoError& error) {
      // A file may be missing on one machine alone.
      throw IoError("rank " + std::to_string(ranks_.rank()) + ": " + error.what());
    }
  }

  std::unique_ptr<cli::Command> command_;
  Ranks ranks_;
  Start& start_;
};

int run_on(const Ranks& ranks, int argc, const char* const* argv) {
  Start start(ranks.group());
  cli::Program program{
      program_name,
      "isograd across MPI ranks, with the bits of one process; start it with mpirun.",
      {cli::fit_command(std::make_shared<RankTeam>(ranks)), cli::scale_command(rank_sweep(ranks))}};
  for (cli::CommandEntry& entry : program.commands) {
    entry.make = [&, make = entry.make] {
      return std::make_unique<OnAllRanks>(make(), ranks, start);
    };
  }
  if (ranks.rank() != 0) {
    return start.wait() ? cli::run_program(program, argc, argv) : cli::exit_success;
  }
  const int code = cli::run_program(program, argc, argv);
  start.announce(false);
  return code;
}

// The highest exit code of any rank, since a signal may have reached only one.
int run(int argc, const char* const* argv) {
  set_failure_handler(
      [](const std::string& message) { abort_job(cli::Console(program_name), message); });
  // Every communicator that is derived from this one inherits the error handler.
  check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  const Ranks ranks(MPI_COMM_WORLD);
  int code = cli::exit_error;
  try {
    ranks.together(
        [&] { code = std::ranges::max(ranks.group().gather(run_on(ranks, argc, argv))); });
  } catch (const std::exception& error) {
    if (ranks.rank() == 0) {
      cli::Console(program_name).error(error.what());
    }
  }
  return code;
}

}  // namespace
}  // namespace isograd::mpi

int main(int argc, char** argv) {
  isograd::cli::prepare_process();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int code = isograd::mpi::run(argc, argv);
  MPI_Finalize();
  return code;
}
