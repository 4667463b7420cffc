#pragma once

#include <string>

#include "cli/scratch.hpp"

namespace isograd::test {

// A fixture that runs shell scripts, so that limits and redirections affect only child processes.
class ShellTest : public Scratch {
 protected:
  // Runs `script` in the temporary directory. $isograd is the program, and $line30 a small table.
  Outcome run_script(const std::string& script) const {
    return {cli::Process({"bash", "-c", "cd \"$0\" || exit\n" + script, folder.path()},
                         {.environment = {"isograd=" ISOGRAD_PROGRAM, "line30=" + line30}})
                .wait()};
  }
};

// Expects exit code 2 and one line on standard error that contains `text`.
inline void expect_error(const Outcome& outcome, std::string_view text) {
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_EQ(lines_of(outcome.errors).size(), 1U) << outcome.errors;
  EXPECT_TRUE(contains(outcome.errors, text));
}

}  // namespace isograd::test
