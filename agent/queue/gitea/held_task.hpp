#pragma once

#include "agent/queue/gitea/task_plan.hpp"
#include "agent/queue/gitea/task_reporter.hpp"
#include "agent/queue/gitea/task_stage.hpp"
#include "agent/queue/gitea/task_state.hpp"
#include "agent/queue/lease.hpp"
#include "common/async/off_loop.hpp"

namespace stoker::queue::gitea {

// What the tasks of one queue share.
struct TaskSurroundings {
  const RunnerService& service;
  Path jobs_directory;
  StopToken& retries;
  StopToken draining;
  Notifier changed;  // For the queue and its tasks alike.
  Strand disk;
};

// A task from when it is fetched until the server has its result. It gives a lease on each of its
// jobs in turn.
class HeldTask : public std::enable_shared_from_this<HeldTask> {
 public:
  // The task of an earlier daemon is unconfirmed: the server may have given it up long ago.
  HeldTask(TaskSurroundings& surroundings, TaskState saved, remote::Claim::Standing standing);

  // For such a task, before run(). Gives its job, if a worker has begun one.
  LeasePtr resume(const SlotPermit& permit);
  Task<> run();
  // Its next job, once. Else null.
  LeasePtr take_offer(const SlotPermit& permit);

  [[nodiscard]] TaskStage stage() const { return stage_; }
  // Once it has ended.
  [[nodiscard]] remote::Settlement settlement() const { return settlement_; }

 private:
  class JobLease;

  Task<> prepare();
  Task<Start> run_jobs();
  Task<Start> offer();
  void look_for_beginning(const std::string& id);
  Task<> await_result();
  Task<> finish_job(JobResult result);
  Task<> report();
  Task<> store();
  [[nodiscard]] Strings losses_in_logs() const;
  void make_plan();
  void move_to_next_job();
  void hear_news();
  void enter(TaskStage stage);

  TaskSurroundings& shared_;
  TaskState saved_;
  remote::StateFile state_file_;
  TaskStage stage_ = TaskStage::preparing;
  remote::Claim claim_;
  remote::Settlement settlement_ = remote::Settlement::left;
  StopToken unwanted_;
  TaskReporter reporter_;

  std::optional<TaskPlan> plan_;
  int parts_ = 0;
  std::string key_;                                    // Of the current part.
  std::map<std::string, journal::JobFolder> folders_;  // By the parts' keys.
  std::optional<Assignment> next_;
  std::weak_ptr<Lease> lease_;  // The latest.
  std::optional<JobResult> result_;
  bool has_just_begun_ = false;  // The state file has yet to say so.
};

}  // namespace stoker::queue::gitea
