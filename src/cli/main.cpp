#include "cli/commands.hpp"
#include "cli/program.hpp"

int main(int argc, char** argv) {
  return isograd::cli::run_program(
      {.name = "isograd",
       .summary = "Fast, bit-reproducible MSE gradients, numerical derivatives and descent.",
       .commands = isograd::cli::all_commands()},
      argc, argv);
}
