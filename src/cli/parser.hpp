#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace isograd::cli {

// Reads a command's arguments into the targets of its options. Returns the text of --help if that
// was asked for instead. Bad usage is an ArgumentError.
std::optional<std::string> parse_arguments(const std::string& program, const CommandEntry& command,
                                           Options& options, std::vector<std::string> arguments);

}  // namespace isograd::cli
