#pragma once

#include <optional>
#include <string>

#include "common/async/stop_token.hpp"

namespace stoker::worker {

// Whether the job has been asked to stop. A request ends the steps whose `if` no longer holds.
// Force, which follows by itself after a time limit, ends all of the workflow's code.
class Cancellation {
 public:
  explicit Cancellation(Duration limit) : limit_(limit) {}

  void request(std::string reason);
  void force(std::string reason);
  // Like force(), for the job's own fault: unless it was cancelled before, it ends as a failure.
  void fail(std::string reason);

  [[nodiscard]] bool requested() const { return !reason_.empty(); }
  [[nodiscard]] bool forced() const { return forced_.stop_requested(); }
  [[nodiscard]] bool is_failure() const { return is_failure_; }
  [[nodiscard]] bool is_timeout() const { return is_timeout_; }
  [[nodiscard]] const std::string& reason() const { return reason_; }

  StopToken& on_request() { return requested_; }
  StopToken& on_force() { return forced_; }

  // For a job that awaits clearance: hold() before it is set up, and clear() when that has come.
  void hold() { held_ = true; }
  void clear();
  // The last thing in "Set up job". False if the job was asked to stop while it was held: it then
  // ends as cancelled there, and runs no hook, container or step.
  Task<bool> wait_for_clearance();

  // Enforces both time limits until finish() is called. A timeout of zero is none.
  Task<> watch(Duration job_timeout);
  void finish();
  // While a step is held, the job's own limit waits. It is then put off by `uncounted`.
  void pause_timeout() { is_timeout_paused_ = true; }
  void resume_timeout(Duration uncounted);

 private:
  Duration limit_;
  std::string reason_;
  bool is_failure_ = false;
  Deadline timeout_ = kNever;
  bool is_timeout_paused_ = false;
  bool is_timeout_ = false;
  bool held_ = false;
  bool finished_ = false;
  Notifier changed_;
  StopToken requested_;
  StopToken forced_;
};

}  // namespace stoker::worker
