#pragma once

#include <memory>
#include <vector>

#include "cli/command.hpp"

namespace isograd::cli {

// Each is defined in the file of its name.
CommandEntry fit_command();
CommandEntry predict_command();
CommandEntry scale_command();
CommandEntry verify_command();
CommandEntry generate_command();
CommandEntry gradient_command();
CommandEntry convert_command();
CommandEntry derive_command();
CommandEntry minimize_command();

// For isograd-mpi.
class Team;
namespace scale {
class RankSweep;
}
CommandEntry fit_command(const std::shared_ptr<Team>& team);
CommandEntry scale_command(const std::shared_ptr<scale::RankSweep>& ranks);

// In the order of --help.
std::vector<CommandEntry> all_commands();

}  // namespace isograd::cli
