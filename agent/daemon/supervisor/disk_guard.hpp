#pragma once

#include "agent/daemon/supervisor/parts.hpp"
#include "common/async/task_group.hpp"

namespace stoker::daemon {

// Makes room when a disk runs short, and says when that was not enough.
class DiskGuard {
 public:
  struct Hooks {
    std::function<std::vector<int>()> busy_slots;
    std::function<void()> on_change;
  };

  DiskGuard(Disks& disks, TaskGroup& tasks, Hooks hooks)
      : disks_(disks), tasks_(tasks), hooks_(std::move(hooks)) {}

  // Cheap. It keeps watch only while there is a shortage.
  void look();
  // There is another idle workspace now.
  void job_ended();
  void stop();

  // No job may begin meanwhile.
  [[nodiscard]] bool is_evicting() const { return is_evicting_; }
  // Empty if there is room.
  [[nodiscard]] const std::string& shortage() const { return shortage_; }

 private:
  Task<> watch();

  Disks& disks_;
  TaskGroup& tasks_;
  Hooks hooks_;
  Notifier changed_;
  std::string shortage_;
  bool is_watching_ = false;
  bool is_evicting_ = false;
  bool has_more_to_evict_ = false;
  bool is_stopped_ = false;
};

}  // namespace stoker::daemon
