#pragma once

#include "agent/daemon/api/metrics.hpp"
#include "agent/daemon/supervisor/supervisor.hpp"
#include "agent/history/history.hpp"
#include "agent/settings/settings.hpp"
#include "common/async/task_group.hpp"

namespace stoker::daemon {

// Counts every job, and lists those of servers in the history beside the embedded queue's, so that
// the commands and the page serve all alike. It forgets what is old.
class Recorder {
 public:
  Recorder(EventLoop& loop, history::History& history, const settings::Settings& settings)
      : history_(history), settings_(settings), tasks_(loop) {}

  void began(const queue::Assignment& assignment);
  // Between began() and the job's start. The job waits for it.
  Task<> prepare(const std::string& id, int slot);
  void held(const std::string& id, bool is_held) { tasks_.spawn(history_.note_held(id, is_held)); }
  void ended(const queue::Assignment& assignment, const JobResult& result);
  // Ends the entries of an earlier daemon whose jobs no queue has taken up again.
  Task<> close_forgotten(const Supervisor& supervisor);
  // Await it before the recorder goes.
  Task<> flush() { return tasks_.join(); }

  [[nodiscard]] const Metrics& metrics() const { return metrics_; }

 private:
  Task<> link_last_success(const std::string& id);
  [[nodiscard]] Path jobs_directory() const;
  void prune_if_due();
  Task<Result<>> prune();

  history::History& history_;
  const settings::Settings& settings_;
  Deadline next_pruning_;
  TaskGroup tasks_;
  std::map<std::string, history::JobRecord> running_;  // By id.
  Metrics metrics_;
};

}  // namespace stoker::daemon
