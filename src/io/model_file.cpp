// The only file of the library that includes nlohmann/json, which is slow to compile.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include <isograd/error.hpp>
#include <isograd/io/model_file.hpp>

#include "io/input_file.hpp"
#include "runtime/float_mode.hpp"

namespace isograd::io {
namespace {

using Json = nlohmann::ordered_json;

// What is wrong with a model or a checkpoint, before it is known which file to blame.
class Flaw : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

void require(bool holds, std::string_view key, std::string_view fault) {
  if (!holds) {
    throw Flaw(fmt::format("\"{}\" {}", key, fault));
  }
}

using IsKind = bool (Json::*)() const noexcept;

const Json& member(const Json& object, const char* key, IsKind is_kind) {
  require(object.contains(key), key, "is missing");
  require((object[key].*is_kind)(), key, "is of the wrong type");
  return object[key];
}

template <class T>
std::vector<T> list(const Json& object, const char* key, IsKind is_kind) {
  std::vector<T> items;
  for (const Json& item : member(object, key, &Json::is_array)) {
    require((item.*is_kind)(), key, "has an item of the wrong type");
    items.push_back(item.get<T>());
  }
  return items;
}

std::string text(const Json& object, const char* key) {
  return member(object, key, &Json::is_string).get<std::string>();
}

std::uint64_t whole_number(const Json& object, const char* key) {
  return member(object, key, &Json::is_number_unsigned).get<std::uint64_t>();
}

std::vector<double> numbers(const Json& object, const char* key) {
  return list<double>(object, key, &Json::is_number);
}

Json heading(std::string_view kind, int version) {
  return {{"format", fmt::format("isograd-{}", kind)}, {"version", version}};
}

// Checks the heading, and hands the document to `interpret`.
template <class Interpret>
auto read_document(const std::filesystem::path& path, std::string_view kind, int newest,
                   const Interpret& interpret) {
  const runtime::FloatMode mode;
  const auto file = InputFile::open(path);
  const auto other_kind = [&] {
    return DataError(fmt::format("{} is not an isograd {} file", file->name(), kind));
  };
  // A large table that was given by mistake is not read.
  const std::string start = file->slice(0, 256);
  if (!start.contains('{') || start.find('{') != start.find_first_not_of(" \t\r\n\xef\xbb\xbf")) {
    throw other_kind();
  }
  try {
    const Json document = Json::parse(file->slice(0, file->size()));
    if (!document.contains("format") || document["format"] != heading(kind, newest)["format"]) {
      throw other_kind();
    }
    const std::uint64_t version = whole_number(document, "version");
    require(version > 0, "version", "is 0");
    if (version > static_cast<std::uint64_t>(newest)) {
      throw DataError(fmt::format(
          "{} is a {} of format version {}, and this isograd reads up to version {}; upgrade it",
          file->name(), kind, version, newest));
    }
    return interpret(document);
  } catch (const Json::parse_error& error) {
    throw DataError(fmt::format("{}: the {} is damaged: its JSON is cut short or broken",
                                file->place(std::min<std::uint64_t>(error.byte, file->size())),
                                kind));
  } catch (const Json::out_of_range&) {
    throw DataError(
        fmt::format("{}: the {} is damaged: a number is too large", file->name(), kind));
  } catch (const Flaw& flaw) {
    throw DataError(fmt::format("{}: the {} is damaged: {}", file->name(), kind, flaw.what()));
  }
}

void check_numbers(const std::vector<double>& values, std::size_t count, const char* key) {
  require(values.size() == count, key, fmt::format("has {} numbers, not {}", values.size(), count));
  require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }), key,
          "has a number that is not finite");
}

void check(const Schema& schema) {
  require(!schema.features.empty(), "features", "is empty");
  require(!schema.targets.empty(), "targets", "is empty");
  std::unordered_set<std::string_view> names;
  for (const SourceColumn& feature : schema.features) {
    require(names.insert(feature.name).second, "features", "has a name twice");
    require(feature.levels.size() != 1 &&
                std::ranges::adjacent_find(feature.levels, std::greater_equal()) ==
                    feature.levels.end(),
            "levels", "must be two or more, in byte order");
  }
}

void check(const SavedModel& saved) {
  check(saved.schema);
  if (const std::optional<SavedFormula>& formula = saved.formula) {
    const std::vector<std::string>& names = formula->parameters;
    require(saved.schema.targets.size() == 1 && saved.models.empty(), "targets",
            "must be one, with a formula and no other model");
    require(std::unordered_set<std::string_view>(names.begin(), names.end()).size() == names.size(),
            "parameters", "has a name twice");
    check_numbers(formula->values, names.size(), "coefficients");
    return;
  }
  require(saved.models.size() == saved.schema.targets.size(), "targets", "must each have a model");
  const std::size_t features = saved.schema.feature_names().size();
  for (const Model& model : saved.models) {
    require(model.degree >= 1 && model.degree <= max_degree, "degree", "is out of range");
    check_numbers(model.coefficients, features * model.degree, "coefficients");
    check_numbers({model.intercept.value_or(0)}, 1, "intercept");
    if (const std::optional<Expansion>& expansion = model.expansion) {
      check_numbers(expansion->centre, features, "centre");
      check_numbers(expansion->scale, features, "scale");
      check_numbers(expansion->origin_scale, expansion->parameters.intercept ? 0 : features,
                    "origin_scale");
      check_numbers(expansion->parameters.weights, features * model.degree, "weights");
      check_numbers({expansion->parameters.intercept.value_or(0)}, 1, "intercept");
    }
  }
}

Json intercept_json(const std::optional<double>& intercept) {
  return intercept ? Json(*intercept) : Json();
}

std::optional<double> intercept_of(const Json& object) {
  if (member(object, "intercept", &Json::is_primitive).is_null()) {
    return std::nullopt;
  }
  return member(object, "intercept", &Json::is_number).get<double>();
}

Json target_json(const std::string& name, const Model& model) {
  Json target{{"name", name},
              {"degree", model.degree},
              {"coefficients", model.coefficients},
              {"intercept", intercept_json(model.intercept)}};
  if (const std::optional<Expansion>& expansion = model.expansion) {
    target["expansion"] = {{"chebyshev", expansion->chebyshev},
                           {"centre", expansion->centre},
                           {"scale", expansion->scale},
                           {"origin_scale", expansion->origin_scale},
                           {"weights", expansion->parameters.weights},
                           {"intercept", intercept_json(expansion->parameters.intercept)}};
  }
  return target;
}

Model model_of(const Json& target) {
  Model model{numbers(target, "coefficients"), intercept_of(target),
              whole_number(target, "degree")};
  if (target.contains("expansion")) {
    const Json& expansion = member(target, "expansion", &Json::is_object);
    model.expansion = {member(expansion, "chebyshev", &Json::is_boolean).get<bool>(),
                       numbers(expansion, "centre"),
                       numbers(expansion, "scale"),
                       numbers(expansion, "origin_scale"),
                       {numbers(expansion, "weights"), intercept_of(expansion)}};
  }
  return model;
}

Json model_json(const SavedModel& saved) {
  Json document = heading("model", model_file_version);
  document["kind"] = saved.formula ? "formula" : "linear";
  document["columns"] = saved.schema.columns;
  document["named"] = saved.schema.named;
  for (const SourceColumn& column : saved.schema.features) {
    Json& feature = document["features"].emplace_back(Json{{"name", column.name}});
    if (!column.levels.empty()) {
      feature["levels"] = column.levels;
    }
    if (column.date) {
      feature["date"] = true;
    }
  }
  if (const std::optional<SavedFormula>& formula = saved.formula) {
    document["targets"].push_back(Json{{"name", saved.schema.targets.front()},
                                       {"formula", formula->text},
                                       {"parameters", formula->parameters},
                                       {"coefficients", formula->values}});
  }
  for (std::size_t target = 0; target < saved.models.size(); ++target) {
    document["targets"].push_back(target_json(saved.schema.targets[target], saved.models[target]));
  }
  return document;
}

SavedModel saved_model_of(const Json& document) {
  const std::string kind = text(document, "kind");
  require(kind == "linear" || kind == "formula", "kind", "is not one that this isograd knows");
  SavedModel saved;
  saved.schema.columns = list<std::string>(document, "columns", &Json::is_string);
  saved.schema.named = member(document, "named", &Json::is_boolean).get<bool>();
  for (const Json& feature : member(document, "features", &Json::is_array)) {
    saved.schema.features.push_back({text(feature, "name")});
    if (feature.contains("levels")) {
      saved.schema.features.back().levels = list<std::string>(feature, "levels", &Json::is_string);
    }
    if (feature.contains("date")) {
      saved.schema.features.back().date = member(feature, "date", &Json::is_boolean).get<bool>();
    }
  }
  for (const Json& target : member(document, "targets", &Json::is_array)) {
    saved.schema.targets.push_back(text(target, "name"));
    if (kind == "linear") {
      saved.models.push_back(model_of(target));
    } else {
      saved.formula = {text(target, "formula"),
                       list<std::string>(target, "parameters", &Json::is_string),
                       numbers(target, "coefficients")};
    }
  }
  check(saved);
  return saved;
}

// JSON has no NaN or infinity, and many of its readers round large integers, so a checkpoint's
// words are text: 16 hexadecimal digits each.
constexpr std::size_t word_digits = 16;

template <class Word>
std::string hexadecimal(const std::vector<Word>& words) {
  std::string digits;
  for (const Word word : words) {
    digits += fmt::format("{:016x}", std::bit_cast<std::uint64_t>(word));
  }
  return digits;
}

template <class Word>
std::vector<Word> words(const Json& object, const char* key) {
  const std::string digits = text(object, key);
  require(digits.size() % word_digits == 0, key, "is not whole words");
  std::vector<Word> values;
  for (const char* next = digits.data(); *next != '\0'; next += word_digits) {
    std::uint64_t word = 0;
    require(std::from_chars(next, next + word_digits, word, 16).ptr == next + word_digits, key,
            "is not hexadecimal");
    values.push_back(std::bit_cast<Word>(word));
  }
  return values;
}

// 64-bit FNV-1a of the fields, each followed by a newline.
std::string checksum(const Json& document) {
  std::uint64_t sum = 0xcbf29ce484222325;
  for (const std::string& field :
       {std::to_string(whole_number(document, "step")), text(document, "digests"),
        text(document, "counters"), text(document, "numbers")}) {
    for (const char byte : field + '\n') {
      sum = (sum ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  }
  return hexadecimal(std::vector{sum});
}

Checkpoint checkpoint_of(const Json& document) {
  require(text(document, "checksum") == checksum(document), "checksum", "does not match");
  const auto digests = words<std::uint64_t>(document, "digests");
  require(digests.size() == 2, "digests", "is not two words");
  return {digests[0], digests[1], whole_number(document, "step"),
          words<std::uint64_t>(document, "counters"), words<double>(document, "numbers")};
}

}  // namespace

void write_model(OutputFile& file, const SavedModel& saved) {
  const runtime::FloatMode mode;
  try {
    check(saved);
    file.write(model_json(saved).dump(2) + "\n");
  } catch (const Flaw& flaw) {
    throw ArgumentError(fmt::format("the model cannot be saved: {}", flaw.what()));
  } catch (const Json::type_error&) {
    throw ArgumentError("the model cannot be saved: a name or a level is not UTF-8");
  }
  file.commit();
}

void write_model(const std::filesystem::path& path, const SavedModel& saved) {
  OutputFile file(path);
  write_model(file, saved);
}

SavedModel read_model(const std::filesystem::path& path) {
  return read_document(path, "model", model_file_version, saved_model_of);
}

void write_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  Json document = heading("checkpoint", checkpoint_file_version);
  document["step"] = checkpoint.step;
  document["digests"] = hexadecimal(std::vector{checkpoint.data_digest, checkpoint.options_digest});
  document["counters"] = hexadecimal(checkpoint.counters);
  document["numbers"] = hexadecimal(checkpoint.numbers);
  document["checksum"] = checksum(document);
  write_file(path, document.dump(2) + "\n");
}

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  return read_document(path, "checkpoint", checkpoint_file_version, checkpoint_of);
}

}  // namespace isograd::io
