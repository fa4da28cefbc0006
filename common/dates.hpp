#pragma once

#include <optional>
#include <string_view>

#include "common/time.hpp"

namespace stoker {

// Times as servers and clients write them, for the years 1970 to 2260. These allocate, so a log's
// lines go through parse_timestamp().

// "2026-01-02T03:04:05Z", with or without a fraction, or with an offset in place of the Z.
std::optional<WallClock::time_point> parse_rfc3339(std::string_view text);
// The format has strptime's letters. Names are English, and a time without an offset is in UTC.
std::optional<WallClock::time_point> parse_date(const char* format, std::string_view text);

}  // namespace stoker
