#include "cli/run.hpp"

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace isograd::test {

using nlohmann::json;

JsonValue::JsonValue(std::string_view text) : text_(json::parse(text).dump()) {}

JsonValue JsonValue::operator[](const std::string& key) const {
  return JsonValue(json::parse(text_).at(key).dump());
}

JsonValue JsonValue::operator[](std::size_t index) const {
  return JsonValue(json::parse(text_).at(index).dump());
}

bool JsonValue::has(const std::string& key) const {
  return json::parse(text_).contains(key);
}

std::size_t JsonValue::size() const {
  return json::parse(text_).size();
}

bool JsonValue::truth() const {
  return json::parse(text_).get<bool>();
}

double JsonValue::number() const {
  return json::parse(text_).get<double>();
}

std::string JsonValue::string() const {
  return json::parse(text_).get<std::string>();
}

std::vector<double> JsonValue::numbers() const {
  return json::parse(text_).get<std::vector<double>>();
}

std::vector<std::string> JsonValue::strings() const {
  return json::parse(text_).get<std::vector<std::string>>();
}

Outcome run(Arguments arguments, const cli::ProcessOptions& options) {
  arguments.insert(arguments.begin(), ISOGRAD_PROGRAM);
  return {cli::Process(std::move(arguments), options).wait()};
}

JsonValue run_json(Arguments arguments, int exit_code) {
  arguments.emplace_back("--json");
  const Outcome outcome = run(std::move(arguments));
  EXPECT_EQ(outcome.exit_code, exit_code) << outcome.output << outcome.errors;
  return outcome.json();
}

testing::AssertionResult refuses(Arguments arguments, std::string_view words) {
  const Outcome outcome = run(std::move(arguments));
  if (outcome.exit_code != 2 || !outcome.output.empty() || lines_of(outcome.errors).size() != 1) {
    return testing::AssertionFailure() << "exit code " << outcome.exit_code << ", output '"
                                       << outcome.output << "', errors '" << outcome.errors << "'";
  }
  return contains(outcome.errors, words);
}

testing::AssertionResult contains(std::string_view text, std::string_view words) {
  return testing::AssertionResult(text.contains(words))
         << "looked for '" << words << "' in '" << text.substr(0, 2000) << "'";
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "isograd-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::runtime_error("cannot make " + name);
  }
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
  }
  return lines;
}

}  // namespace isograd::test
