#include "io/csv/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

#include "io/cell.hpp"

namespace isograd::io {
namespace {

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; });
}

const utf8proc_uint8_t* get_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

utf8proc_int32_t fold_width(utf8proc_int32_t code_point, void* /*context*/) {
  const int type = utf8proc_get_property(code_point)->decomp_type;
  if (type != UTF8PROC_DECOMP_TYPE_WIDE && type != UTF8PROC_DECOMP_TYPE_NARROW) {
    return code_point;
  }
  utf8proc_int32_t folded = 0;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
  return utf8proc_decompose_char(code_point, &folded, 1, options, nullptr) == 1 ? folded
                                                                                : code_point;
}

std::string map_text(std::string_view text, int options, utf8proc_custom_func mapping = nullptr) {
  if (is_ascii(text)) {
    return (options & UTF8PROC_CASEFOLD) != 0 ? lower_case(text) : std::string(text);
  }
  utf8proc_uint8_t* output = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map_custom(get_bytes(text), std::ssize(text), &output,
                          static_cast<utf8proc_option_t>(options), mapping, nullptr);
  const std::unique_ptr<void, void (*)(void*)> owner(output, std::free);
  if (length == UTF8PROC_ERROR_NOMEM) {
    throw std::bad_alloc();
  }
  return length < 0 ? std::string(text) : std::string(output, output + length);
}

}  // namespace

std::string to_nfc(std::string_view text) {
  return map_text(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
}

std::string to_nfd(std::string_view text) {
  return map_text(text, UTF8PROC_STABLE | UTF8PROC_DECOMPOSE);
}

std::string normalize_text(std::string_view text) {
  return map_text(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_IGNORE, fold_width);
}

std::string fold_case(std::string_view text) {
  return map_text(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_IGNORE | UTF8PROC_CASEFOLD,
                  fold_width);
}

std::size_t count_code_points(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

bool has_inner_capital(std::string_view text) {
  bool follows_lowercase = false;
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate(get_bytes(text), std::ssize(text), &code_point);
    if (length < 0) {
      break;
    }
    const utf8proc_category_t category = utf8proc_category(code_point);
    if (follows_lowercase && category == UTF8PROC_CATEGORY_LU) {
      return true;
    }
    follows_lowercase = category == UTF8PROC_CATEGORY_LL;
    text.remove_prefix(length);
  }
  return false;
}

}  // namespace isograd::io
