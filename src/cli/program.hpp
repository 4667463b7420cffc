#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace isograd::cli {

struct Program {
  std::string name;
  std::string summary;
  std::vector<CommandEntry> commands;
};

// Sets up the signal handlers and standard descriptors. run_program() calls it; call it earlier if
// main() opens files first.
void prepare_process();

// All of main(): picks the command, reads its options, runs it, and turns any failure into one
// message. Returns the exit code. Every command gets --json and --quiet.
int run_program(const Program& program, int argc, const char* const* argv);

}  // namespace isograd::cli
