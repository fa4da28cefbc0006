#pragma once

#include <cstdint>
#include <string>

#include "common/time.hpp"

namespace stoker::queue::gitea {

// The longest pause between two polls, once nothing has happened for `quiet`.
Duration poll_interval(Duration quiet);

// What a runner asks its server next, and when. Pure, but for jitter.
class PollSchedule {
 public:
  enum class Call : std::uint8_t { declare, fetch };
  struct Next {
    Call call;
    Deadline due;
  };

  [[nodiscard]] Next next(bool has_room) const;
  [[nodiscard]] bool is_declared() const { return state_ != State::undeclared; }

  // A task has come or ended, which is when the next is most likely to be due.
  void on_activity(Deadline now);
  void on_call(Deadline now);
  void on_answer(Deadline now);
  void on_failure(Deadline now, Duration pause);

  // The counter to send with a fetch, and the one that its reply had, if any.
  std::string tasks_version(Deadline now);
  void set_tasks_version(std::string version) { tasks_version_ = std::move(version); }

 private:
  enum class State : std::uint8_t { undeclared, answered, backing_off };

  State state_ = State::undeclared;
  std::string tasks_version_;
  Deadline last_activity_;
  Deadline next_poll_;
  Deadline next_full_look_;
  Deadline silence_ends_;
};

}  // namespace stoker::queue::gitea
