#include "common/dates.hpp"

#define ONLY_C_LOCALE 1
#include <date/date.h>

#include <sstream>

#include "common/text/text.hpp"

namespace stoker {

std::optional<WallClock::time_point> parse_date(const char* format, std::string_view text) {
  std::istringstream stream{std::string(trim(text))};
  // Into fields, because a year that the clock cannot hold would overflow a time point.
  date::fields<std::chrono::nanoseconds> fields;
  std::chrono::minutes offset(0);
  date::from_stream(stream, format, fields, static_cast<std::string*>(nullptr), &offset);
  if (stream.fail() || stream.peek() != std::istringstream::traits_type::eof()) return std::nullopt;
  if (!fields.ymd.ok() || !fields.tod.in_conventional_range() ||
      fields.ymd.year() < date::year(1970) || fields.ymd.year() > date::year(2260))
    return std::nullopt;
  return std::chrono::time_point_cast<WallClock::duration>(date::sys_days(fields.ymd) +
                                                           fields.tod.to_duration() - offset);
}

std::optional<WallClock::time_point> parse_rfc3339(std::string_view text) {
  return parse_date(trim(text).ends_with('Z') ? "%FT%TZ" : "%FT%T%Ez", text);
}

}  // namespace stoker
