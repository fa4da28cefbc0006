#include "agent/queue/github/wind_down.hpp"

#include <algorithm>

#include "common/text/text.hpp"

namespace stoker::queue::github {

using namespace std::chrono_literals;

WindDown WindDown::within(Duration timeout, Deadline now) {
  const auto reserve = std::min<Duration>(timeout / 2, 30s);
  const auto end = now + timeout;
  return {end - reserve, end - reserve / 2, end - reserve / 6};
}

bool WindDown::tighten(const WindDown& other) {
  const bool is_earlier = other.stop_logs < stop_logs;
  force = std::min(force, other.force);
  stop_waiting = std::min(stop_waiting, other.stop_waiting);
  stop_logs = std::min(stop_logs, other.stop_logs);
  return is_earlier;
}

Duration cancellation_timeout(std::string_view text) {
  constexpr Duration kUsual = 5min;
  const auto parts = split(text, ':');
  if (parts.size() != 3) return kUsual;
  const auto first = split_once(parts[0], ".").value_or(Halves{"0", parts[0]});
  const auto read =
      parse_duration(concat(first.before, "d", first.after, "h", parts[1], "m", parts[2], "s"));
  return read && *read > Duration::zero() ? *read : kUsual;
}

}  // namespace stoker::queue::github
