#include "cli/json.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace isograd::cli {

Json::Json(double number) {
  if (std::isfinite(number)) {
    // Most readers take "-0" for an integer, and lose its sign.
    text_ = number == 0 && std::signbit(number) ? "-0.0" : fmt::format("{}", number);
  }
}

Json::Json(std::string_view text)
    : text_(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {}

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json result;
  result.text_ = "{}";
  for (const auto& [key, value] : members) {
    result.add(key, value);
  }
  return result;
}

Json& Json::add(std::string_view key, const Json& value) {
  insert(Json(key).text_ + ": ");
  text_.insert(text_.size() - 1, value.text_);
  return *this;
}

void Json::insert(std::string_view item) {
  if (text_.size() > 2) {
    text_.insert(text_.size() - 1, ", ");
  }
  text_.insert(text_.size() - 1, item);
}

std::string valid_utf8(std::string_view text) {
  return nlohmann::json::parse(Json(text).text()).get<std::string>();
}

}  // namespace isograd::cli
