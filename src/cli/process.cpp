#include "cli/process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "cli/signals.hpp"
#include "io/system.hpp"

extern char** environ;

namespace isograd::cli {
namespace {

std::vector<char*> pointers(std::vector<std::string>& words) {
  std::vector<char*> list(words.size() + 1, nullptr);
  std::ranges::transform(words, list.begin(), [](std::string& word) { return word.data(); });
  return list;
}

std::vector<std::string> environment_with(const std::vector<std::string>& overrides) {
  std::vector<std::string> entries = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    if (std::ranges::none_of(overrides, [&](const auto& own) { return own.starts_with(name); })) {
      entries.emplace_back(text);
    }
  }
  return entries;
}

std::string contents(std::FILE* file) {
  if (std::fseek(file, 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read a program's output");
  }
  std::string text;
  std::array<char, 1 << 16> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file)) {
    text.append(block.data(), size);
  }
  return text;
}

}  // namespace

Process::File Process::temporary(std::string_view contents) {
  File file(std::tmpfile());
  if (!file ||
      (!contents.empty() && std::fwrite(contents.data(), contents.size(), 1, file.get()) != 1) ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    io::throw_system_error("write", "a temporary file");
  }
  return file;
}

Process::Process(std::vector<std::string> arguments, const ProcessOptions& options) {
  const File input = temporary(options.input);
  std::vector<std::string> environment = environment_with(options.environment);
  const std::vector<char*> argument_list = pointers(arguments);
  const std::vector<char*> environment_list = pointers(environment);
  const auto either = [](int given, const File& own) {
    return given >= 0 ? given : fileno(own.get());
  };
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, either(options.output, output_), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, either(options.errors, errors_), STDERR_FILENO);
  const int error = posix_spawnp(&id_, argument_list[0], &actions, nullptr, argument_list.data(),
                                 environment_list.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + arguments[0]);
  }
}

Process::~Process() {
  if (id_ != 0) {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
}

ProcessResult Process::wait() {
  int status = 0;
  if (waitpid(std::exchange(id_, 0), &status, 0) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot wait for a program");
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : signal_exit_code(WTERMSIG(status)),
          contents(output_.get()), contents(errors_.get())};
}

}  // namespace isograd::cli
