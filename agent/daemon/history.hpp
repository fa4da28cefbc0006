#pragma once

#include "agent/daemon/api/metrics.hpp"
#include "agent/daemon/supervisor/supervisor.hpp"
#include "agent/queue/local/local_queue.hpp"
#include "common/async/off_loop.hpp"
#include "common/async/task_group.hpp"

namespace stoker::daemon {

// Counts every job, and lists those of servers beside the embedded queue's own, so that the
// commands and the page serve all alike. It forgets what is old. No job waits for it.
class History {
 public:
  History(EventLoop& loop, queue::LocalQueue& queue, const settings::Settings& settings)
      : queue_(queue), settings_(settings), tasks_(loop) {}

  void began(const queue::Assignment& assignment);
  void ended(const std::string& id, const JobResult& result);
  // Ends the entries of an earlier daemon whose jobs no queue has taken up again.
  Task<> close_forgotten(const Supervisor& supervisor);
  // Await it before the history goes.
  Task<> flush() { return tasks_.join(); }

  [[nodiscard]] const Metrics& metrics() const { return metrics_; }

 private:
  void prune_if_due();
  Task<Result<>> prune();

  queue::LocalQueue& queue_;
  const settings::Settings& settings_;
  Strand disk_;
  Deadline next_pruning_;
  TaskGroup tasks_;
  std::map<std::string, std::string> running_;  // Their repositories, by id.
  Metrics metrics_;
};

}  // namespace stoker::daemon
