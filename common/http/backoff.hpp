#pragma once

#include "common/time.hpp"

namespace stoker::http {

// The pauses between tries. They double, and each is cut by up to a half at random, so that the
// machines that one outage has hit do not all come back at once.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  // `retry_after` is that header of the reply: seconds, or a date. No pause is shorter than it asks
  // for, up to ten minutes.
  Duration next(std::string_view retry_after = {});
  void reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

// "Sun, 06 Nov 1994 08:49:37 GMT"
std::optional<WallClock::time_point> parse_http_date(std::string_view text);

}  // namespace stoker::http
