#include "io/csv/date.hpp"

#include <algorithm>
#include <chrono>

#include "io/cell.hpp"

namespace isograd::io {
namespace {

// Consumes the fields of a date from left to right. After a bad field, is_complete() stays false.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : text_(text) {}

  bool is_complete() const { return valid_ && text_.empty(); }

  bool accept(std::string_view prefix) {
    const bool found = text_.starts_with(prefix);
    text_.remove_prefix(found ? prefix.size() : 0);
    return found;
  }

  void expect(std::string_view prefix) { valid_ &= accept(prefix); }

  int read_integer(std::size_t min_digits, std::size_t max_digits, int max_value) {
    int value = 0;
    std::size_t digits = 0;
    for (; digits < std::min(max_digits, text_.size()) && is_digit(text_[digits]); ++digits) {
      value = 10 * value + (text_[digits] - '0');
    }
    text_.remove_prefix(digits);
    valid_ &= digits >= min_digits && value <= max_value;
    return value;
  }

  double read_fraction() {
    const std::size_t length = text_.size();
    double fraction = read_integer(1, 9, 999'999'999);
    for (std::size_t digit = text_.size(); digit < length; ++digit) {
      fraction /= 10;
    }
    return fraction;
  }

 private:
  std::string_view text_;
  bool valid_ = true;
};

// The seconds since midnight UTC.
double read_time(DateScanner& scanner) {
  double seconds = 3600 * scanner.read_integer(1, 2, 23);
  scanner.expect(":");
  seconds += 60 * scanner.read_integer(2, 2, 59);
  if (scanner.accept(":")) {
    seconds += scanner.read_integer(2, 2, 60);
    seconds += scanner.accept(".") || scanner.accept(",") ? scanner.read_fraction() : 0;
  }
  scanner.accept(" ");
  const bool east = scanner.accept("+");
  if (east || scanner.accept("-")) {
    int offset = 3600 * scanner.read_integer(2, 2, 23);
    if (!scanner.is_complete()) {
      scanner.accept(":");
      offset += 60 * scanner.read_integer(2, 2, 59);
    }
    return east ? seconds - offset : seconds + offset;
  }
  if (!scanner.accept("Z")) {
    scanner.accept("UTC");
  }
  return seconds;
}

}  // namespace

std::optional<double> parse_iso_date(std::string_view text) {
  if (text.size() < 7 || !std::string_view("-/.").contains(text[4])) {
    return std::nullopt;
  }
  const std::string_view separator = text.substr(4, 1);
  DateScanner scanner(text);
  const int year = scanner.read_integer(4, 4, 9999);
  scanner.expect(separator);
  const int month = scanner.read_integer(1, 2, 12);
  int day = 1;
  double seconds = 0;
  // 2024.01 is a number.
  if (!scanner.is_complete() || separator == ".") {
    scanner.expect(separator);
    day = scanner.read_integer(1, 2, 31);
    seconds = scanner.accept("T") || scanner.accept(" ") ? read_time(scanner) : 0;
  }
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!scanner.is_complete() || !date.ok()) {
    return std::nullopt;
  }
  const auto days = std::chrono::sys_days(date).time_since_epoch().count();
  return static_cast<double>(days) + seconds / 86400;
}

}  // namespace isograd::io
