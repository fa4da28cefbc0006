#pragma once

#include "agent/daemon/supervisor/parts.hpp"
#include "common/async/task_group.hpp"

namespace stoker::daemon {

// Makes room when a disk runs short, and says when that was not enough or a folder refuses to be
// written to.
class DiskGuard {
 public:
  struct Hooks {
    std::function<std::vector<int>()> busy_slots;
    std::function<void()> on_change;
  };

  DiskGuard(Disks& disks, TaskGroup& tasks, Hooks hooks)
      : disks_(disks), tasks_(tasks), hooks_(std::move(hooks)) {}

  // Both are cheap, and it keeps watch only while something is amiss. A glance is for the moment
  // before a job is taken, which comes every few seconds under a server that has to be polled.
  void look();
  void glance() { inspect(Scrutiny::glance); }
  // There is another idle workspace now.
  void job_ended();
  void stop();

  // Not even a job that has been taken already may begin.
  [[nodiscard]] bool bars_jobs() const {
    return is_evicting_ || (!obstacle_.what.empty() && !is_stopped_);
  }
  // Why no job is to be taken. Empty if all is well.
  [[nodiscard]] const std::string& trouble() const {
    return shortage_.empty() ? obstacle_.what : shortage_;
  }

 private:
  void inspect(Scrutiny scrutiny);
  void examine(Scrutiny scrutiny);
  [[nodiscard]] bool needs_room() const { return !shortage_.empty() || obstacle_.is_lack_of_room; }
  Task<Deadline> evict();
  Task<> watch();

  Disks& disks_;
  TaskGroup& tasks_;
  Hooks hooks_;
  Notifier changed_;
  std::string shortage_;
  Obstacle obstacle_;
  Deadline next_trial_;
  bool is_watching_ = false;
  bool is_evicting_ = false;
  bool has_more_to_evict_ = false;
  bool is_stopped_ = false;
};

}  // namespace stoker::daemon
