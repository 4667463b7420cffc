#pragma once

#include <optional>
#include <string_view>

namespace isograd::io {

// The days since 1970-01-01 of YYYY-MM[-DD[Thh:mm[:ss[.fff]][Z|±hh[:mm]]]], or nothing. Slashes or
// dots may replace the hyphens, and a space the T. A time without an offset is taken as UTC.
std::optional<double> parse_iso_date(std::string_view text);

}  // namespace isograd::io
