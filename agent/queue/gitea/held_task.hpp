#pragma once

#include "agent/queue/gitea/task_plan.hpp"
#include "agent/queue/gitea/task_reporter.hpp"
#include "agent/queue/gitea/task_state.hpp"
#include "agent/queue/queue.hpp"
#include "common/async/off_loop.hpp"

namespace stoker::queue::gitea {

// A task from when it is fetched until the server has its result. It offers its jobs in turn.
class HeldTask {
 public:
  // What the tasks of one queue share.
  struct Surroundings {
    const RunnerService& service;
    Path jobs_directory;
    Notifier changed;  // For the queue and its tasks alike.
    Strand disk;
  };

  HeldTask(Surroundings& surroundings, TaskState saved);

  // For the task of an earlier daemon, before run(). Gives its job, if a worker has begun one.
  std::optional<Assignment> resume();
  Task<> run();

  // Its next job, once.
  std::optional<Assignment> take_offer();
  void set_lease(const LeasePtr& lease) { lease_ = lease; }
  // Returns when its next job has been taken, so that it keeps the slot, or the task has ended. At
  // the latest that is after a minute, and the task then goes on reporting by itself.
  Task<> finish(JobResult result);
  void journal_grew() { reporter_.journal_grew(); }
  // A task that waits for the server's word before it begins a job is left to a later daemon.
  void drain();
  void stop_retrying();

  // It is about to ask for a slot. One that waits for a server is not, lest it hold up the others.
  [[nodiscard]] bool wants_slot() const {
    return running_.empty() && !has_ended_ && !waits_for_server_;
  }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  // It has ended, and nothing is left for a later daemon.
  [[nodiscard]] bool is_settled() const { return is_settled_; }

 private:
  Task<> prepare();
  Task<> run_jobs();
  Task<bool> offer();
  Task<> report();
  Task<> store_note();
  void make_plan();
  void move_to_next_job();
  void hear_news();
  [[nodiscard]] bool is_unconfirmed() const {
    return needs_confirming_ && !reporter_.is_confirmed();
  }

  Surroundings& shared_;
  TaskState saved_;
  TaskReporter reporter_;
  std::optional<TaskPlan> plan_;
  int parts_ = 0;
  std::string key_;  // Of the current part.
  std::optional<Assignment> next_;
  bool is_offered_ = false;
  std::string running_;  // The id of the job that the daemon has, until finish() returns.
  std::weak_ptr<Lease> lease_;
  std::optional<JobResult> result_;

  bool needs_confirming_ = false;
  bool is_draining_ = false;
  bool waits_for_server_ = false;
  bool is_left_ = false;  // To a later daemon.
  StopToken unwanted_;
  bool has_ended_ = false;
  bool is_settled_ = false;
};

}  // namespace stoker::queue::gitea
