#include "io/text_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/cell.hpp"
#include "io/record.hpp"

namespace isograd::io {
namespace {

void require_text(const InputFile& file) {
  const std::string start = file.slice(0, 1024);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 2> signatures{{
      {"\xff\xfe", "UTF-16 text; read it with --encoding utf-16"},
      {"\xfe\xff", "UTF-16 text; read it with --encoding utf-16"},
  }};
  for (const auto& [signature, advice] : signatures) {
    if (start.starts_with(signature)) {
      throw DataError(fmt::format("{} is {}", file.name(), advice));
    }
  }
  if (const std::size_t zero = start.find('\0'); zero != std::string::npos) {
    throw DataError(fmt::format("{}: a zero byte; the file is not text, or it needs --encoding",
                                file.place(zero)));
  }
}

void require_valid(const ReadOptions& options) {
  if (options.decimal && *options.decimal != '.' && *options.decimal != ',') {
    throw ArgumentError("--decimal must be . or ,");
  }
  const char delimiter = options.delimiter.value_or(',');
  const bool punctuation = std::string_view("!$%&'*,/:;<=>@\\^_`|~").contains(delimiter);
  if (!punctuation && (delimiter < 1 || delimiter > ' ' || is_line_end(delimiter))) {
    throw ArgumentError("--delimiter cannot be a letter, a quotation mark or a part of a number");
  }
}

std::uint64_t skip_lines(const InputFile& file, std::uint64_t offset, std::size_t lines) {
  while (lines > 0 && offset < file.size()) {
    const Head head(file, offset);
    const char* next = head.text.data();
    for (; lines > 0 && next < head.text.data() + head.text.size(); --lines) {
      next = past_line_end(find_line_end(next));
    }
    offset += next - head.text.data();
  }
  return std::min(offset, file.size());
}

}  // namespace

Head::Head(const InputFile& file, std::uint64_t begin) : offset(begin) {
  for (std::size_t bytes = std::size_t{64} << 10;; bytes *= 2) {
    text = file.slice(begin, bytes);
    const bool whole = text.size() < bytes;
    text += '\n';
    // The last line is cut short, unless this is all.
    const char* const end = text.data() + text.size() - (whole ? 0 : 1);
    const char* next = text.data();
    std::size_t lines = 0;
    while (next < end) {
      const char* line_end = find_line_end(next);
      require_short_line(file, begin + (next - text.data()), line_end - next);
      if (!whole && past_line_end(line_end) > end) {
        break;
      }
      lines += line_end != next && *next != '#';
      next = past_line_end(line_end);
    }
    // Fewer lines do when they are long.
    if (whole || lines >= 64 || (lines >= 4 && bytes >= (std::size_t{256} << 10)) ||
        bytes > 2 * max_line_bytes) {
      text.resize(next - text.data());
      return;
    }
  }
}

std::unique_ptr<TextFormat> open_text(const Engine& engine, std::shared_ptr<const InputFile> file,
                                      const ReadOptions& options, std::size_t least_chunk_bytes) {
  require_valid(options);
  if (options.encoding) {
    file = file->to_utf8(*options.encoding);
  }
  require_text(*file);
  const std::uint64_t after_mark = file->slice(0, 3) == "\xef\xbb\xbf" ? 3 : 0;
  const Head head(*file, skip_lines(*file, after_mark, options.skip_lines));
  const TextRange range{head.offset, file->size(), 0, least_chunk_bytes};
  if (!options.delimiter && is_libsvm(head, options)) {
    return open_libsvm(engine, std::move(file), range, options);
  }
  return open_delimited(engine, std::move(file), head, range, options);
}

}  // namespace isograd::io
