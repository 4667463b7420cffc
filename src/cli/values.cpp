#include "cli/values.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include <isograd/error.hpp>

namespace isograd::cli {
namespace {

[[noreturn]] void refuse(std::string_view expected, std::string_view word) {
  throw ArgumentError(fmt::format("expected {}, not '{}'", expected, word));
}

std::optional<double> to_number(std::string_view word) {
  word = trim(word);
  if (word.starts_with('+') && !word.starts_with("+-")) {
    word.remove_prefix(1);
  }
  double value = 0;
  const char* end = word.data() + word.size();
  const auto result = fast_float::from_chars(word.data(), end, value);
  const bool whole_word = result.ec == std::errc() && result.ptr == end;
  return whole_word && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> to_count(std::string_view word) {
  if (const std::optional<std::uint64_t> exact = io::parse_count(word)) {
    return exact;
  }
  const double value = to_number(word).value_or(-1);
  if (value >= 0 && value < 0x1p64 && value == std::floor(value)) {
    return static_cast<std::uint64_t>(value);
  }
  return std::nullopt;
}

Reader<double> number_that(const char* expected, bool (*accepts)(double)) {
  return {"NUMBER", [=](std::string_view word) {
            const std::optional<double> value = to_number(word);
            if (!value || !accepts(*value)) {
              refuse(expected, word);
            }
            return *value;
          }};
}

}  // namespace

Reader<double> number() {
  return number_that("a finite number", [](double) { return true; });
}

Reader<double> positive_number() {
  return number_that("a positive number", [](double value) { return value > 0; });
}

Reader<double> non_negative_number() {
  return number_that("zero or a positive number", [](double value) { return value >= 0; });
}

Reader<std::uint64_t> count(std::uint64_t least, std::uint64_t most) {
  return {"N", [=](std::string_view word) {
            const std::optional<std::uint64_t> value = to_count(word);
            if (!value || *value < least || *value > most) {
              refuse(most == std::numeric_limits<std::uint64_t>::max()
                         ? fmt::format("a whole number from {} up", least)
                         : fmt::format("a whole number from {} to {}", least, most),
                     word);
            }
            return *value;
          }};
}

Reader<std::string> text(std::string label) {
  return {std::move(label), [](std::string_view word) { return std::string(word); }};
}

Reader<std::string> file_name() {
  return {"FILE", [](std::string_view word) {
            if (word.empty()) {
              refuse("a file name", word);
            }
            return std::string(word);
          }};
}

Reader<std::size_t> name_among(std::vector<std::string> names) {
  std::string label = fmt::format("{}", fmt::join(names, "|"));
  return {std::move(label), [names = std::move(names)](std::string_view word) {
            const auto found = std::ranges::find(names, lower_case(word), lower_case);
            if (found == names.end()) {
              refuse(fmt::format("one of {}", fmt::join(names, ", ")), word);
            }
            return static_cast<std::size_t>(found - names.begin());
          }};
}

std::vector<std::string_view> split_list(std::string_view list) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    pieces.push_back(trim(list.substr(start, end - start)));
    if (pieces.back().empty()) {
      refuse("a list with no empty item", list);
    }
    start = end + 1;
  }
  return pieces;
}

}  // namespace isograd::cli
