#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "io/system.hpp"

namespace isograd::cli {

void Console::declare(Options& options) {
  options.group("Output");
  options.flag("--json", json_, "Print the result as one JSON object");
  options.flag("-q,--quiet", quiet_, "Show no notices and no progress bar");
}

Console Console::quietened() const {
  Console console = *this;
  console.quiet_ = true;
  return console;
}

void Console::print(std::string_view text) const {
  if (!io::write_all(STDOUT_FILENO, text)) {
    io::throw_system_error("write to", "standard output");
  }
}

void Console::print_json(const Json& object) const {
  print(object.text());
  print("\n");
}

void Console::notice(std::string_view message) const {
  if (!quiet_) {
    write_standard_error(fmt::format("{}: note: {}\n", program_, printable(message)));
  }
}

void Console::error(std::string_view message) const {
  write_standard_error(fmt::format("{}: error: {}\n", program_, printable(message)));
}

void write_standard_error(std::string_view text) {
  // There is nowhere left to report a failure.
  io::write_all(STDERR_FILENO, text);
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= 0x20 && byte != 0x7f) {
      shown += letter;
    } else {
      shown += letter == '\n' ? "\\n" : letter == '\t' ? "\\t" : fmt::format("\\x{:02x}", byte);
    }
  }
  return shown;
}

}  // namespace isograd::cli
