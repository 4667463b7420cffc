// Any command line must be parsed or give an ArgumentError. The first line of the input names the
// command, and each other line is an argument. No command is run.

#include <cmath>
#include <memory>
#include <optional>
#include <ranges>
#include <vector>

#include <isograd/error.hpp>

#include "cli/commands.hpp"
#include "cli/parser.hpp"
#include "cli/synthetic_data.hpp"
#include "support.hpp"

namespace isograd::fuzz {
namespace {

void check_synthetic_recipe(std::string_view argument) {
  std::optional<cli::SyntheticRecipe> recipe;
  try {
    recipe = cli::synthetic_recipe(argument);
  } catch (const ArgumentError&) {
    return;
  }
  if (recipe) {
    const SyntheticOptions& options = recipe->options;
    require(options.rows > 0 && options.features > 0 && options.features <= io::max_columns,
            "a recipe has a valid shape");
    require(std::isfinite(options.noise) && options.noise >= 0 &&
                std::isfinite(options.condition) && options.condition > 0 &&
                std::isfinite(options.offset),
            "a recipe has valid noise, condition and offset");
  }
}

void check_command_line(std::string_view input) {
  std::vector<std::string> arguments;
  for (const auto line : std::views::split(input, '\n')) {
    check_synthetic_recipe(arguments.emplace_back(line.begin(), line.end()));
  }
  static const std::vector<cli::CommandEntry> entries = cli::all_commands();
  const auto entry = arguments.empty()
                         ? entries.end()
                         : std::ranges::find(entries, arguments.front(), &cli::CommandEntry::name);
  if (entry == entries.end()) {
    return;
  }
  const std::unique_ptr<cli::Command> command = entry->make();
  cli::Options options;
  command->declare(options);
  try {
    cli::parse_arguments("isograd", *entry, options, {arguments.begin() + 1, arguments.end()});
  } catch (const ArgumentError&) {
    return;
  }
}

}  // namespace
}  // namespace isograd::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  isograd::fuzz::check_command_line(isograd::fuzz::view_as_text(data, size));
  return 0;
}
