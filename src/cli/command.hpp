#pragma once

#include <functional>
#include <memory>
#include <string>

#include <isograd/descent.hpp>

#include "cli/console.hpp"
#include "cli/options.hpp"

namespace isograd::cli {

inline constexpr int exit_success = 0;
inline constexpr int exit_no_answer = 1;
inline constexpr int exit_error = 2;

inline int exit_code(Status status) {
  return has_answer(status) ? exit_success : exit_no_answer;
}

// One subcommand. It declares options that write into its own members, and runs once they are read.
class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;

  // Returns the exit code. An exception becomes one message and exit_error.
  virtual int run(const Options& options, const Console& console) = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::function<std::unique_ptr<Command>()> make;
};

}  // namespace isograd::cli
