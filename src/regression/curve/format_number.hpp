#pragma once

#include <array>
#include <charconv>
#include <string>

namespace isograd::regression {

// With six significant digits, for messages.
inline std::string format_number(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value,
                                     std::chars_format::general, 6)
                           .ptr};
}

}  // namespace isograd::regression
