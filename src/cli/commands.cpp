#include "cli/commands.hpp"

namespace isograd::cli {

std::vector<CommandEntry> all_commands() {
  return {
      fit_command(),    predict_command(),  gradient_command(),
      derive_command(), minimize_command(), generate_command(),
      verify_command(), scale_command(),    convert_command(),
  };
}

}  // namespace isograd::cli
