#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "cli/json.hpp"
#include "cli/options.hpp"

namespace isograd::cli {

// Results go to standard output, and everything else to standard error.
class Console {
 public:
  explicit Console(std::string program) : program_(std::move(program)) {}

  // Adds --json and --quiet.
  void declare(Options& options);

  bool json() const { return json_; }
  bool quiet() const { return quiet_; }

  // The same, as if --quiet had been given.
  Console quietened() const;

  // Writes the text as it is. A failed write is an IoError.
  void print(std::string_view text) const;
  void print_json(const Json& object) const;

  // One line, unless --quiet was given.
  void notice(std::string_view message) const;
  // One line, always.
  void error(std::string_view message) const;

 private:
  std::string program_;
  bool json_ = false;
  bool quiet_ = false;
};

void write_standard_error(std::string_view text);

// The text with its control characters spelt out, as \n or \x1b, so that it cannot steer a
// terminal.
std::string printable(std::string_view text);

}  // namespace isograd::cli
