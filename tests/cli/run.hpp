#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "cli/process.hpp"

namespace isograd::test {

// A parsed JSON value. A missing key or a wrong type throws, which fails the test.
class JsonValue {
 public:
  explicit JsonValue(std::string_view text);

  JsonValue operator[](const std::string& key) const;
  JsonValue operator[](std::size_t index) const;
  bool has(const std::string& key) const;
  std::size_t size() const;

  bool is_null() const { return text_ == "null"; }
  bool truth() const;
  double number() const;
  std::string string() const;
  std::vector<double> numbers() const;
  std::vector<std::string> strings() const;

 private:
  std::string text_;
};

struct Outcome : cli::ProcessResult {
  JsonValue json() const { return JsonValue(output); }
};

using Arguments = std::vector<std::string>;

// Runs the isograd program, without a shell.
Outcome run(Arguments arguments, const cli::ProcessOptions& options = {});

// Runs it with --json, and expects the exit code.
JsonValue run_json(Arguments arguments, int exit_code = 0);

// Whether it exits with 2, prints no result, and gives one line that holds `words`.
testing::AssertionResult refuses(Arguments arguments, std::string_view words);

testing::AssertionResult contains(std::string_view text, std::string_view words);

// A new directory that is removed with all it holds.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();

  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::string& path);
std::vector<std::string> lines_of(const std::string& text);

}  // namespace isograd::test
