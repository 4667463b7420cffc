// The only file that includes CLI11, which is slow to compile.

#include "cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include <isograd/error.hpp>

namespace isograd::cli {
namespace {

// Goes before an argument such as -x^2, so that CLI11 does not take it for an option.
constexpr std::string_view shield = " ";

void shield_negatives(const std::deque<Option>& options, std::vector<std::string>& arguments) {
  if (std::ranges::none_of(options, &Option::may_be_negative)) {
    return;
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    std::string& word = arguments[index];
    const auto known =
        std::ranges::find_if(options, [&](const Option& option) { return option.has_name(word); });
    if (known != options.end() && !known->positional()) {
      index += known->label.empty() ? 0 : 1;
    } else if (word.starts_with('-') && !word.starts_with("--") && word != "-h") {
      word.insert(0, shield);
    }
  }
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  if (option.label.empty()) {
    return app.add_flag(option.names)
        ->description(option.help)
        ->group(option.group)
        ->disable_flag_override();
  }
  CLI::Option* declared = app.add_option(option.names, CLI::callback_t(), option.help);
  declared->type_name(option.positional() ? "" : option.label)->required(option.required);
  if (option.repeats) {
    declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  return declared->group(option.group);
}

void store(Option& option, const std::vector<std::string>& words) {
  const std::string name(option.long_name());
  if (words.size() > 1 && !option.repeats && !option.label.empty()) {
    throw ArgumentError(name + " is given more than once");
  }
  for (std::string_view word : words) {
    if (option.may_be_negative && word.starts_with(std::string(shield) + '-')) {
      word.remove_prefix(shield.size());
    }
    try {
      option.store(word);
    } catch (const ArgumentError& error) {
      throw ArgumentError(name + ": " + error.what());
    }
    option.given = true;
  }
}

}  // namespace

std::optional<std::string> parse_arguments(const std::string& program, const CommandEntry& command,
                                           Options& options, std::vector<std::string> arguments) {
  CLI::App app(command.summary + ".", program + " " + command.name);
  app.set_help_flag("-h,--help", "Show this help");
  app.get_formatter()->label("REQUIRED", "(required)");
  app.get_formatter()->label("Positionals", "Arguments");
  std::string footer = options.examples().empty() ? "" : "Examples:";
  for (const std::string& example : options.examples()) {
    footer.append("\n  ").append(program).append(" ").append(example);
  }
  app.footer(footer);
  std::vector<CLI::Option*> declared;
  for (const Option& option : options.all()) {
    declared.push_back(declare(app, option));
  }

  shield_negatives(options.all(), arguments);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::ParseError& error) {
    throw ArgumentError(std::string(error.what()) + "; see '" + app.get_name() + " --help'");
  }
  for (std::size_t index = 0; index < declared.size(); ++index) {
    store(options.all()[index], declared[index]->results());
  }
  return std::nullopt;
}

}  // namespace isograd::cli
