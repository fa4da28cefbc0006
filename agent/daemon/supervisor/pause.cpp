#include "agent/daemon/supervisor/pause.hpp"

#include <algorithm>
#include <array>

#include "common/text/text.hpp"

namespace stoker::daemon {

std::string_view cause_name(Pause::Cause cause) {
  constexpr std::array kNames{"operator", "health", "failures", "disk"};
  return kNames.at(static_cast<std::size_t>(cause));
}

std::string reasons_of(const std::vector<Pause>& pauses) {
  Strings reasons;
  for (const auto& pause : pauses) reasons.push_back(pause.reason);
  return join(reasons, " ");
}

bool FailureStreak::note(const JobResult& result, Deadline now) {
  constexpr Duration kFirstPause = std::chrono::minutes(5);
  constexpr Duration kLongestPause = std::chrono::hours(1);
  // What ends during a pause began before it.
  if (limit_ == 0 || !trouble_.empty() || result.conclusion == Conclusion::cancelled) return false;
  if (!result.blames_machine) {
    reset();
    return false;
  }
  if (++count_ < limit_) return false;
  length_ = std::clamp<Duration>(2 * length_, kFirstPause, kLongestPause);
  end_ = now + length_;
  trouble_ =
      concat(count_, " job(s) in a row could not be set up, so it waits for ",
             format_duration(length_), ", or for \"stoker resume\". The last: ", result.reason);
  return true;
}

bool FailureStreak::expire(Deadline now) {
  if (now < end_) return false;
  end_ = kNever;
  trouble_.clear();
  return true;
}

}  // namespace stoker::daemon
