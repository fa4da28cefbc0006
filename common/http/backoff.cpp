#include "common/http/backoff.hpp"

#include <algorithm>
#include <random>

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
  constexpr std::string_view kMonths = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ";
  const auto fields = split(trim(text), ' ');
  if (fields.size() != 6 || fields[2].size() != 3) return std::nullopt;
  const auto month = kMonths.find(concat(fields[2], " "));
  if (month == std::string_view::npos) return std::nullopt;
  const auto number = month / 4 + 1;
  return parse_timestamp(concat(fields[3], number < 10 ? "-0" : "-", number, "-", fields[1], "T",
                                fields[4], ".0000000Z"));
}

}  // namespace stoker::http
