#include "io/cell.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "io/number.hpp"

namespace isograd::io {
namespace {

using namespace std::string_view_literals;

constexpr auto npos = std::string_view::npos;
constexpr std::string_view digit_characters = "0123456789";
constexpr std::string_view no_break_space = "\u00a0";
constexpr std::string_view minus_sign = "\u2212";

bool consume(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

std::size_t leading_digits(std::string_view text) {
  return std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
}

bool is_blank(char character) {
  return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

// Whether all of unsigned text is a number, of any size. "3," is a piece of a list, not a number.
bool is_plain(std::string_view text, char decimal) {
  if (text.empty() || (!is_digit(text[0]) && text[0] != decimal) || text.back() == ',') {
    return false;
  }
  double value = 0;
  const char* end = text.data() + text.size();
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  return fast_float::from_chars_advanced(text.data(), end, value, options).ptr == end;
}

// Unsigned text without its thousands separators, or nothing unless it has them in the right
// places.
std::string ungroup(std::string_view text, NumberStyle style) {
  const std::size_t lead = leading_digits(text);
  if (lead == 0 || lead > 3 || text[0] == '0') {
    return {};
  }
  const std::string_view mark = !style.grouped ? " " : style.decimal == '.' ? "," : ".";
  for (const std::string_view separator :
       {mark, " "sv, "'"sv, no_break_space, "\u202f"sv, "\u2019"sv}) {
    std::string_view rest = text.substr(lead);
    if (!rest.starts_with(separator)) {
      continue;
    }
    std::string plain(text.substr(0, lead));
    while (consume(rest, separator)) {
      if (leading_digits(rest) != 3) {
        return {};
      }
      plain += rest.substr(0, 3);
      rest.remove_prefix(3);
    }
    const bool ends_well = rest.empty() || (rest.size() > 1 && rest[0] == style.decimal &&
                                            leading_digits(rest.substr(1)) == rest.size() - 1);
    return ends_well ? plain.append(rest) : std::string();
  }
  return {};
}

// Unsigned text with E for Fortran's exponent letter, as in 1.5D+01; or nothing. Without a decimal
// mark the exponent must have a sign and two digits: "1D2" and "1D-2" are codes.
std::string replace_fortran_exponent(std::string_view text, char decimal) {
  const std::size_t letter = text.find_first_of("dD");
  if (letter == npos) {
    return {};
  }
  const bool has_full_exponent = text.size() >= letter + 4 && !is_digit(text[letter + 1]);
  if (!has_full_exponent && text.find_first_of(".,") == npos) {
    return {};
  }
  std::string plain(text);
  plain[letter] = 'e';
  return is_plain(plain, decimal) ? plain : std::string();
}

bool is_infinity(std::string_view text) {
  return text == "\u221e" || ((text.size() == 3 || text.size() == 8) &&
                              (lower_case(text) == "inf" || lower_case(text) == "infinity"));
}

bool names_month(std::string_view text) {
  constexpr std::array months{"jan", "feb", "mar", "apr", "may", "jun",
                              "jul", "aug", "sep", "oct", "nov", "dec"};
  constexpr std::string_view full_names =
      "january february march april may june july august september october november december";
  const auto first = std::find_if(text.begin(), text.end(), is_letter);
  const std::string word = lower_case({first, std::find_if_not(first, text.end(), is_letter)});
  return std::ranges::contains(months, word.substr(0, 3)) && full_names.contains(word);
}

// 2024-01-31, 31.01.2024, 1/31/24, 2024-01, 12:30, 31 Jan 2024 and the like.
bool is_date(std::string_view text) {
  const std::size_t first = leading_digits(text);
  if (first >= 1 && first <= 4 && first < text.size() &&
      std::string_view("-/.:").contains(text[first])) {
    const char separator = text[first];
    std::string_view rest = text.substr(first + 1);
    const std::size_t second = leading_digits(rest);
    rest.remove_prefix(second);
    const bool third = rest.size() > 1 && rest[0] == separator && is_digit(rest[1]);
    const bool month =
        first == 4 && separator != '.' && second == 2 && rest.empty() && text.substr(5) <= "12";
    if (month || (separator == ':' && second == 2) || (third && second >= 1 && second <= 2)) {
      return true;
    }
  }
  return names_month(text);
}

// A number with signs, brackets, a currency or its NumPy type before it, or a unit after it.
bool is_formatted(std::string_view text) {
  const std::size_t first = text.find_first_of(digit_characters);
  const std::size_t last = text.find_last_of(digit_characters);
  std::string before(text.substr(0, first));
  // As in CA$5.
  const bool dollars = before.find('$') <= 3;
  std::erase_if(before, [](char character) {
    return std::string_view("+-([$<>=~'\". ").contains(character);
  });
  const auto is_wide = [](char character) { return (character & 0x80) != 0; };
  // Currency signs and U+2212 start with these bytes; letters of other scripts do not.
  const bool sign = std::all_of(before.begin(), before.end(), is_wide) &&
                    (before.empty() || std::string_view("\xc2\xe2").contains(before[0]));
  constexpr std::array currencies{"R",   "Rs",  "Rp",  "kr",  "Fr",  "US",  "USD", "EUR", "GBP",
                                  "CHF", "JPY", "INR", "CAD", "AUD", "NZD", "CNY", "HKD", "SGD",
                                  "SEK", "NOK", "DKK", "PLN", "CZK", "BRL", "MXN", "ZAR"};
  const bool currency =
      dollars || (std::ranges::contains(currencies, before) && !is_letter(text[first - 1]));
  const std::string_view middle = text.substr(first, last + 1 - first);
  const std::string_view after = trim(text.substr(last + 1));
  const bool ordinal = after == "st" || after == "nd" || after == "rd" || after == "th";
  const bool numeral =
      middle.find_first_not_of("0123456789.,'_ \u00a0\u202f") == npos || is_plain(middle, '.');
  // Other words after a number make an address or a title.
  const std::string first_word = lower_case(after.substr(0, after.find_first_of(". ")));
  const bool unit = !after.contains(' ') || first_word == "sq" || first_word == "square" ||
                    first_word == "cu" || first_word == "fl" || first_word == "deg" ||
                    first_word == "per";
  const bool with_error = first == 0 && middle.contains("\u00b1");
  return ((sign || currency) && numeral && !ordinal && after.size() <= 12 && unit) || with_error ||
         text.starts_with("np.float") || text.starts_with("np.int");
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

std::string_view without_sign(std::string_view text) {
  static_cast<void>(consume(text, "-") || consume(text, "+") || consume(text, minus_sign));
  return text;
}

std::string single_spaced(std::string_view text) {
  std::string spaced;
  for (text = trim(text); !text.empty();) {
    const std::string_view rest = trim(text);
    spaced.append(rest.size() < text.size() ? 1 : 0, ' ').push_back(rest.front());
    text = rest.substr(1);
  }
  return spaced;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& character : lower) {
    character = is_letter(character) ? static_cast<char>(character | 0x20) : character;
  }
  return lower;
}

std::string show(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) {
    --length;
  }
  std::string shown(text.substr(0, length));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; },
      '?');
  return fmt::format("'{}{}'", shown, length < text.size() ? "..." : "");
}

bool is_missing(std::string_view text) {
  // Not "Na" or "None", which are ordinary names and levels.
  constexpr std::array spellings{""sv,    "NA"sv,   "na"sv,   "NaN"sv,  "nan"sv,
                                 "NAN"sv, "-nan"sv, "null"sv, "NULL"sv, "Null"sv,
                                 "?"sv,   "N/A"sv,  "n/a"sv,  "#N/A"sv, "<NA>"sv};
  return text.size() <= 4 && std::ranges::contains(spellings, text);
}

bool is_total_label(std::string_view text) {
  constexpr std::array labels{"total"sv,  "totals"sv, "subtotal"sv, "totale"sv,
                              "totaal"sv, "summe"sv,  "gesamt"sv};
  const auto is_label = [&](std::string_view word) {
    return std::ranges::any_of(labels, [&](std::string_view label) {
      return std::ranges::equal(word, label, {}, [](char letter) { return letter | 0x20; });
    });
  };
  // "Total (EUR)" and "North Total", but not "Total Recall".
  const auto rest = std::ranges::find_if_not(text, is_letter);
  const std::string_view more = trim({rest, text.end()});
  return (is_label({text.begin(), rest}) && (more.empty() || !is_letter(more[0]))) ||
         is_label(text.substr(text.rfind(' ') + 1));
}

bool is_statistic_label(std::string_view text) {
  constexpr std::array labels{"sum"sv, "average"sv, "avg"sv, "mean"sv,    "median"sv,
                              "min"sv, "minimum"sv, "max"sv, "maximum"sv, "count"sv,
                              "std"sv, "stdev"sv,   "sd"sv};
  text.remove_suffix(text.ends_with(':') ? 1 : 0);
  return std::ranges::contains(labels, lower_case(text));
}

Kind classify(std::string_view text) {
  const std::string_view body = without_sign(text);
  const std::size_t lead = leading_digits(body);
  if (lead > 0 && lead == body.size()) {
    return Kind::whole;
  }
  if (lead > 0 && body[lead] == '.' &&
      lead + 1 + leading_digits(body.substr(lead + 1)) == body.size()) {
    return lead <= 3 && body[0] != '0' && body.size() == lead + 4 ? Kind::maybe_point : Kind::point;
  }
  if (is_plain(body, '.')) {
    return body.contains('.') ? Kind::point : Kind::whole;
  }
  if (is_missing(text)) {
    return Kind::missing;
  }
  if (std::none_of(text.begin(), text.end(), is_digit)) {
    const bool full_width_digit =
        body.size() >= 3 && body.substr(0, 3) >= "\uff10" && body.substr(0, 3) <= "\uff19";
    return is_infinity(body) ? Kind::whole : full_width_digit ? Kind::formatted : Kind::word;
  }
  if (is_plain(body, ',')) {
    return ungroup(body, {'.', true}).empty() ? Kind::comma : Kind::maybe_comma;
  }
  if (!ungroup(body, {'.', true}).empty()) {
    return body.contains(',')   ? Kind::grouped_point
           : body.contains('.') ? Kind::point
                                : Kind::whole;
  }
  if (!ungroup(body, {',', true}).empty()) {
    return body.contains('.') ? Kind::grouped_comma : Kind::comma;
  }
  if (!replace_fortran_exponent(body, '.').empty()) {
    return body.contains('.') ? Kind::point : Kind::whole;
  }
  return is_date(text) ? Kind::date : is_formatted(text) ? Kind::formatted : Kind::word;
}

template <Scalar T>
std::optional<T> parse_number(std::string_view text, NumberStyle style) {
  std::string_view body = without_sign(text);
  const std::string plain = ungroup(body, style);
  body = plain.empty() ? body : plain;
  const char* end = body.data() + body.size();
  T value = 0;
  if (body.empty() || std::string_view("+-").contains(body[0])) {
    return std::nullopt;
  }
  if (scan_number(body.data(), end, style.decimal, value) != end) {
    const std::string replaced = replace_fortran_exponent(body, style.decimal);
    end = replaced.data() + replaced.size();
    if (replaced.empty() || scan_number(replaced.data(), end, style.decimal, value) != end) {
      return std::nullopt;
    }
  }
  return text.starts_with('-') || text.starts_with(minus_sign) ? -value : value;
}

template std::optional<float> parse_number(std::string_view, NumberStyle);
template std::optional<double> parse_number(std::string_view, NumberStyle);

NumberStyle infer_style(Kind kind) {
  return {kind == Kind::comma || kind == Kind::grouped_comma ? ',' : '.', true};
}

std::string explain_bad_number(std::string_view text, NumberStyle style) {
  const Kind kind = classify(text);
  const std::string_view body = without_sign(text);
  std::string_view reason = "is not a number";
  if (kind == Kind::missing) {
    return text.empty() ? "the cell is empty" : fmt::format("the value is missing ({})", text);
  }
  if (kind == Kind::formatted) {
    reason = "is a formatted number; save the column as plain numbers";
  } else if (is_infinity(body)) {
    reason = "is infinite";
  } else if (parse_number<double>(text, style)) {
    reason = "is too large for --dtype f32";
  } else if (is_plain(body, style.decimal) || !ungroup(body, style).empty() ||
             !replace_fortran_exponent(body, style.decimal).empty()) {
    reason = "is too large";
  } else if (kind == Kind::maybe_comma || kind == Kind::maybe_point) {
    reason = "can be read in two ways; name the decimal mark with --decimal . or --decimal ,";
  } else if (is_number(kind)) {
    reason = style.decimal == '.' ? "has a decimal comma, but the file is read with --decimal ."
                                  : "has a decimal point, but the file is read with --decimal ,";
  }
  return fmt::format("{} {}", show(text), reason);
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    return std::nullopt;
  }
  return count;
}

}  // namespace isograd::io
