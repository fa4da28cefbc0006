#include "common/time.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/text/text.hpp"

namespace stoker {
namespace {

struct Unit {
  std::string_view suffix;
  std::int64_t milliseconds;
};
constexpr std::string_view kTimestampShape = "0000-00-00T00:00:00.0000000Z";
// The wall clock's nanoseconds hold these years, and the distance between any two of their times.
constexpr std::chrono::year kFirstYear(1970);
constexpr std::chrono::year kLastYear(2260);
constexpr std::array kUnits{Unit{"d", 86'400'000}, Unit{"h", 3'600'000}, Unit{"m", 60'000},
                            Unit{"s", 1000}, Unit{"ms", 1}};

Duration from_milliseconds(double milliseconds) {
  if (!(milliseconds > 0)) return Duration::zero();
  const auto longest = static_cast<double>(kLongestDuration.count());
  return Duration(std::llround(std::min(milliseconds, longest)));
}

void write_digits(char* out, int width, std::int64_t number) {
  auto rest = static_cast<std::uint32_t>(number);
  for (int i = width - 1; i >= 0; --i, rest /= 10) out[i] = static_cast<char>('0' + rest % 10);
}

}  // namespace

Deadline after(Duration duration) {
  return Clock::now() + duration;
}

Deadline deadline_for(Duration limit) {
  return limit > Duration::zero() ? after(limit) : kNever;
}

Duration from_minutes(double minutes) {
  return from_milliseconds(minutes * 60'000);
}

Result<Duration> parse_duration(std::string_view text) {
  if (text == "0") return Duration::zero();
  const auto invalid = [&] {
    return input_error(concat('"', text, "\" is not a duration"),
                       "Write a number and a unit, such as 500ms, 30s, 5m, 2h or 1d.");
  };
  double total = 0;
  auto rest = trim(text);
  do {
    if (rest.empty() || !is_digit(rest.front())) return invalid();
    double number = 0;
    const char* end = rest.data() + rest.size();
    const auto parsed = std::from_chars(rest.data(), end, number, std::chars_format::fixed);
    rest = trim_start({parsed.ptr, end});
    const auto suffix = rest.substr(0, rest.find_first_of("0123456789 "));
    const auto unit = std::ranges::find(kUnits, suffix, &Unit::suffix);
    if (parsed.ec != std::errc() || unit == kUnits.end()) return invalid();
    total += number * static_cast<double>(unit->milliseconds);
    rest = trim_start(rest.substr(suffix.size()));
  } while (!rest.empty());
  return from_milliseconds(total);
}

std::string format_duration(Duration duration) {
  std::string text;
  auto rest = duration.count();
  for (const auto& unit : kUnits) {
    if (rest >= unit.milliseconds) text += concat(rest / unit.milliseconds, unit.suffix);
    rest %= unit.milliseconds;
  }
  return text.empty() ? "0s" : text;
}

std::string_view TimestampFormatter::format(WallClock::time_point time) {
  using namespace std::chrono;
  const auto second = floor<seconds>(time);
  char* out = text_.data();
  if (second != second_) {
    second_ = second;
    const auto day = floor<days>(second);
    const year_month_day date(day);
    const hh_mm_ss clock(second - day);
    std::ranges::copy(kTimestampShape, out);
    write_digits(out, 4, static_cast<int>(date.year()));
    write_digits(out + 5, 2, static_cast<unsigned>(date.month()));
    write_digits(out + 8, 2, static_cast<unsigned>(date.day()));
    write_digits(out + 11, 2, clock.hours().count());
    write_digits(out + 14, 2, clock.minutes().count());
    write_digits(out + 17, 2, clock.seconds().count());
  }
  write_digits(out + 20, 7, duration_cast<nanoseconds>(time - second).count() / 100);
  return {out, kLength};
}

std::optional<WallClock::time_point> parse_timestamp(std::string_view text) {
  using namespace std::chrono;
  const auto fits = [](char c, char shape) { return shape == '0' ? is_digit(c) : c == shape; };
  if (!std::ranges::equal(text, kTimestampShape, fits)) return std::nullopt;
  const auto field = [&](std::size_t offset, std::size_t width) {
    return static_cast<int>(parse_integer(text.substr(offset, width)).value_or(0));
  };
  const auto date = year(field(0, 4)) / field(5, 2) / field(8, 2);
  if (!date.ok() || date.year() < kFirstYear || date.year() > kLastYear) return std::nullopt;
  const auto clock = hours(field(11, 2)) + minutes(field(14, 2)) + seconds(field(17, 2));
  return sys_days(date) + clock +
         duration_cast<WallClock::duration>(nanoseconds(100) * field(20, 7));
}

std::string timestamp_now() {
  TimestampFormatter formatter;
  return std::string(formatter.format(WallClock::now()));
}

}  // namespace stoker
