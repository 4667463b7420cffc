#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <isograd/dataset.hpp>

namespace isograd::io {

// What a cell's text is, before anything is known of its file's decimal mark.
enum class Kind : std::uint8_t {
  missing,
  whole,          // 12, 1e5, 1 234: the same under either mark
  point,          // 1.5
  comma,          // 1,5
  maybe_point,    // 1.234
  maybe_comma,    // 1,234
  grouped_point,  // 1,234.5
  grouped_comma,  // 1.234,5
  formatted,      // 12%, $5, (40), 3 kg
  date,
  word
};
inline constexpr std::size_t kind_count = static_cast<std::size_t>(Kind::word) + 1;

inline bool is_number(Kind kind) {
  return kind > Kind::missing && kind < Kind::formatted;
}

inline bool is_text(Kind kind) {
  return kind >= Kind::date;
}

inline bool is_digit(char character) {
  return static_cast<unsigned char>(character - '0') < 10;
}

inline bool is_letter(char character) {
  return static_cast<unsigned char>((character | 0x20) - 'a') < 26;
}

struct NumberStyle {
  // A value of `decimal` under which only integers parse: a digit never ends a run of digits.
  static constexpr char no_decimal_mark = '0';

  char decimal = '.';
  // Whether the other mark is known to separate thousands.
  bool grouped = false;
};

// Without the spaces, tabs, line ends and no-break spaces around it.
std::string_view trim(std::string_view text);
// Trimmed, and with one space for each run of those characters inside it.
std::string single_spaced(std::string_view text);
std::string lower_case(std::string_view text);
std::string_view without_sign(std::string_view text);

// In quotation marks, shortened, and without control characters: fit for a message.
std::string show(std::string_view text);

// These take trimmed text, and the byte after it must be readable.
bool is_missing(std::string_view text);
bool is_total_label(std::string_view text);
// "Mean", "Std:" and the like, in any case.
bool is_statistic_label(std::string_view text);
Kind classify(std::string_view text);
template <Scalar T>
std::optional<T> parse_number(std::string_view text, NumberStyle style);
// The style that a cell of this kind suggests, for use before the file's style is known.
NumberStyle infer_style(Kind kind);

// Why parse_number() gave nothing, and what to do about it.
std::string explain_bad_number(std::string_view text, NumberStyle style);

// A run of digits that fits in 64 bits.
std::optional<std::uint64_t> parse_count(std::string_view text);

}  // namespace isograd::io
