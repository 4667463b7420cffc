#pragma once

#include <concepts>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace isograd::cli {

// A JSON value, kept as its text. Numbers take the shortest form that reads back to the same bits,
// and are null when not finite. Bytes that are not UTF-8 become U+FFFD.
//
//   Json result = Json::object({{"rows", rows}, {"seconds", Json::object({{"fit", 0.5}})}});
//   result.add("features", names);
class Json {
 public:
  // null
  Json() = default;
  Json(double number);
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool truth) : text_(truth ? "true" : "false") {}

  template <std::integral Integer>
  Json(Integer number) : text_(std::to_string(number)) {}

  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  // An array, from a vector or span of anything above.
  template <class Range, class = decltype(std::begin(std::declval<const Range&>()))>
  Json(const Range& items) : text_("[]") {
    for (const auto& item : items) {
      insert(Json(item).text_);
    }
  }

  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});

  // Appends a member to an object.
  Json& add(std::string_view key, const Json& value);

  const std::string& text() const { return text_; }

 private:
  // Puts an item before the closing bracket.
  void insert(std::string_view item);

  std::string text_ = "null";
};

// The text with U+FFFD in place of bytes that are not UTF-8.
std::string valid_utf8(std::string_view text);

}  // namespace isograd::cli
