#include "common/http/backoff.hpp"

#include <algorithm>
#include <random>

#include "common/dates.hpp"
#include "common/text/text.hpp"

namespace stoker::http {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kLongestRequested = 10min;

Duration requested_by(std::string_view retry_after) {
  using std::chrono::seconds;
  auto wanted = seconds(parse_integer(trim(retry_after)).value_or(0));
  if (const auto date = parse_http_date(retry_after))
    wanted = std::chrono::ceil<seconds>(*date - WallClock::now());
  return std::clamp(wanted, 0s, kLongestRequested);
}

}  // namespace

Duration Backoff::next(std::string_view retry_after) {
  static std::minstd_rand random(std::random_device{}());
  const auto full = std::exchange(next_, std::min(2 * next_, longest_));
  const Duration jitter(std::uniform_int_distribution<Duration::rep>(0, full.count() / 2)(random));
  return std::max(full, requested_by(retry_after) + full / 2) - jitter;
}

std::optional<WallClock::time_point> parse_http_date(std::string_view text) {
  // The day of the week adds nothing, and a wrong one is no reason to refuse the date.
  const auto halves = split_once(text, ", ");
  return halves ? parse_date("%d %b %Y %T GMT", halves->after) : std::nullopt;
}

}  // namespace stoker::http
