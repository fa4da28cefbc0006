#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "common/result.hpp"

namespace stoker {

using Duration = std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
using WallClock = std::chrono::system_clock;

inline constexpr Deadline kNever = Deadline::max();
// Longer limits are cut to this, so that adding one to a clock cannot overflow.
inline constexpr Duration kLongestDuration = std::chrono::hours(24 * 365 * 10);

Deadline after(Duration duration);
// A limit of zero is none.
Deadline deadline_for(Duration limit);
Duration from_minutes(double minutes);

// Reads "500ms", "7.5s", "2h", "1h30m", "3d" or "0".
Result<Duration> parse_duration(std::string_view text);
std::string format_duration(Duration duration);

// Writes "2026-01-02T03:04:05.1234567Z" without allocating.
class TimestampFormatter {
 public:
  static constexpr std::size_t kLength = 28;

  // The text is valid until the next call.
  std::string_view format(WallClock::time_point time);

 private:
  std::chrono::sys_seconds second_ = std::chrono::sys_seconds::min();
  std::array<char, kLength> text_{};
};

std::string timestamp_now();
// Reads what TimestampFormatter writes, for the years 1970 to 2260.
std::optional<WallClock::time_point> parse_timestamp(std::string_view text);

}  // namespace stoker
