#pragma once

#include <functional>
#include <string>

#include "common/async/task_group.hpp"

namespace stoker::daemon {

// Decides when the health hook runs: at the start, before each job, after each, and at intervals.
class HealthWatch {
 public:
  // Gives what is amiss, or nothing.
  using Check = std::function<Task<std::string>(StopToken&)>;

  // Without a check, all is well and it does nothing.
  HealthWatch(TaskGroup& tasks, Check check, Duration interval, std::function<void()> on_change);

  // For when its verdict may no longer hold.
  void look_again();
  // Whether a job may begin now, which uses the pass up. If not, on_change follows.
  bool take_pass();
  // From then on it checks only for a job that asks for a pass.
  void stop();

  // A verdict is awaited, and no job should be taken meanwhile.
  [[nodiscard]] bool is_in_doubt() const { return is_in_doubt_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  // Empty if the latest check has passed.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  void ask();
  Task<> watch();
  void note(std::string trouble);

  TaskGroup& tasks_;
  Check check_;
  Duration interval_;
  std::function<void()> on_change_;
  Notifier woken_;
  StopToken* running_check_ = nullptr;
  std::string trouble_;
  Deadline pass_expiry_;
  bool is_due_ = false;  // One that is under way began too early to count.
  bool is_in_doubt_ = false;
  bool has_failed_ = false;
  bool is_watching_ = false;
  bool is_stopped_ = false;
};

}  // namespace stoker::daemon
