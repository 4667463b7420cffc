#include "cli/program.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <new>

#include <isograd/error.hpp>

#include "cli/parser.hpp"
#include "cli/signals.hpp"
#include "cli/text_table.hpp"
#include "runtime/arena_pool.hpp"

namespace isograd::cli {
namespace {

std::string overview(const Program& program) {
  TextTable table({Align::left, Align::left}, 2);
  for (const CommandEntry& command : program.commands) {
    table.add({command.name, command.summary});
  }
  return fmt::format(
      "{1}\nUsage: {0} COMMAND [OPTIONS]\n\nCommands:\n{2}\n"
      "'{0} COMMAND --help' lists a command's options, and '{0} --version' shows the version.\n",
      program.name, program.summary, table.text());
}

const CommandEntry& find_command(const Program& program, const std::string& word) {
  std::string names;
  for (const CommandEntry& command : program.commands) {
    if (command.name == word) {
      return command;
    }
    names += (names.empty() ? "" : ", ") + command.name;
  }
  throw ArgumentError(fmt::format("'{}' is not a command; the commands are {}", word, names));
}

int dispatch(const Program& program, std::vector<std::string> words, Console& console) {
  if (words.empty()) {
    write_standard_error(overview(program));
    return exit_error;
  }
  if (words.size() == 2 && words[0] == "help") {
    words = {words[1], "--help"};
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    console.print(overview(program));
    return exit_success;
  }
  if (words[0] == "--version") {
    console.print(program.name + " " ISOGRAD_VERSION "\n");
    return exit_success;
  }

  const CommandEntry& entry = find_command(program, words[0]);
  const std::unique_ptr<Command> command = entry.make();
  Options options;
  command->declare(options);
  console.declare(options);
  if (const auto help =
          parse_arguments(program.name, entry, options, {words.begin() + 1, words.end()})) {
    console.print(*help);
    return exit_success;
  }
  const int code = command->run(options, console);
  if (const std::optional<std::size_t> thread_count = runtime::get_reduced_thread_count()) {
    console.notice(fmt::format(
        "the thread count was reduced to {} by a process or address space limit (ulimit -u, -v)",
        *thread_count));
  }
  return code;
}

// If another process exhausts a shared limit just as workers start, oneTBB throws on one of its own
// threads, where nothing can catch. This reports it like any other exception.
void install_terminate_handler(const Console& console) {
  static const Console error_console = console;
  std::set_terminate([] {
    // Never unlocked: of several failing threads, one reports.
    static std::mutex mutex;
    mutex.lock();
    try {
      if (const std::exception_ptr exception = std::current_exception()) {
        std::rethrow_exception(exception);
      }
    } catch (const std::exception& error) {
      error_console.error(
          fmt::format("a thread failed: {}; try a smaller --threads", error.what()));
      std::_Exit(exit_error);
    }
    std::abort();
  });
}

}  // namespace

void prepare_process() {
  install_signal_handlers();
  // A closed standard descriptor would be reused for an output file, which would then receive the
  // summary or the notices. The opposite access mode keeps reads and writes failing with EBADF.
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) {
      open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
}

int run_program(const Program& program, int argc, const char* const* argv) {
  prepare_process();
  Console console(program.name);
  install_terminate_handler(console);
  int code = exit_error;
  try {
    code = dispatch(program, {argv + std::min(argc, 1), argv + argc}, console);
  } catch (const std::bad_alloc&) {
    console.error("there is not enough memory");
  } catch (const std::exception& error) {
    if (pipe_closed()) {
      return signal_exit_code(SIGPIPE);
    }
    console.error(error.what());
  }
  return stop_signal() != 0 ? signal_exit_code(stop_signal()) : code;
}

}  // namespace isograd::cli
