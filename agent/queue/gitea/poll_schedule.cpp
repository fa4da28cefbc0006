#include "agent/queue/gitea/poll_schedule.hpp"

#include <algorithm>

#include "common/http/backoff.hpp"

namespace stoker::queue::gitea {
namespace {

using namespace std::chrono_literals;

// The server looks for work only if it has changed a counter since we last asked, and does not
// change it for everything. So now and then we claim to know nothing.
constexpr Duration kFullLookInterval = 10s;
// It shows a runner as offline after a minute's silence.
constexpr Duration kLongestSilence = 30s;

}  // namespace

Duration poll_interval(Duration quiet) {
  return std::clamp<Duration>(quiet / 20, 100ms, 2s);
}

PollSchedule::Next PollSchedule::next(bool has_room) const {
  if (!is_declared()) return {Call::declare, next_poll_};
  return has_room ? Next{Call::fetch, next_poll_} : Next{Call::declare, silence_ends_};
}

void PollSchedule::on_activity(Deadline now) {
  last_activity_ = next_full_look_ = now;
  if (state_ == State::answered) next_poll_ = now;
}

void PollSchedule::on_call(Deadline now) {
  const auto longest = poll_interval(std::chrono::floor<Duration>(now - last_activity_));
  next_poll_ = now + http::Backoff(longest, longest).next();
}

void PollSchedule::on_answer(Deadline now) {
  state_ = State::answered;
  silence_ends_ = now + kLongestSilence;
}

void PollSchedule::on_failure(Deadline now, Duration pause) {
  if (is_declared()) state_ = State::backing_off;
  silence_ends_ = now + kLongestSilence;
  next_poll_ = now + pause;
}

std::string PollSchedule::tasks_version(Deadline now) {
  if (now < next_full_look_ && !tasks_version_.empty()) return tasks_version_;
  next_full_look_ = now + kFullLookInterval;
  return "0";
}

}  // namespace stoker::queue::gitea
