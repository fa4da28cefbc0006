#pragma once

#include <optional>
#include <string>

#include "common/async/task.hpp"

namespace stoker::worker {

// Whether the job has been asked to stop. A request ends the steps whose `if` no longer holds.
// Force, which follows by itself after a time limit, ends all of the workflow's code.
class Cancellation {
 public:
  explicit Cancellation(Duration limit) : limit_(limit) {}

  void request(std::string reason);
  void force(std::string reason);

  [[nodiscard]] bool requested() const { return !reason_.empty(); }
  [[nodiscard]] bool forced() const { return forced_; }
  [[nodiscard]] const std::string& reason() const { return reason_; }

  // Also what a step sleeps on, so its processes notify it too.
  Notifier& changed() { return changed_; }

  // Enforces both time limits until finish() is called. A timeout of zero is none.
  Task<> watch(Duration job_timeout);
  void finish();

 private:
  Duration limit_;
  std::string reason_;
  bool forced_ = false;
  bool finished_ = false;
  Notifier changed_;
  Notifier watcher_;
};

}  // namespace stoker::worker
