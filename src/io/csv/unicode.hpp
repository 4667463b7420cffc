#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Unicode normalization and case folding. Text that is not valid UTF-8 is returned unchanged.
namespace isograd::io {

std::string to_nfc(std::string_view text);
std::string to_nfd(std::string_view text);

// NFC, without invisible characters, and with full-width and half-width forms replaced. Unlike
// NFKC, it keeps "x²" and "x2" distinct.
std::string normalize_text(std::string_view text);

// normalize_text(), and full case folding.
std::string fold_case(std::string_view text);

std::size_t count_code_points(std::string_view text);

// Whether an uppercase letter directly follows a lowercase one, as in "AaBb".
bool has_inner_capital(std::string_view text);

}  // namespace isograd::io
