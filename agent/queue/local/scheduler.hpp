#pragma once

#include "agent/queue/local/store.hpp"
#include "agent/workflow/planner.hpp"

namespace stoker::queue {

// Keeps the stored jobs in step with each run's plan. Every call blocks, and every change is one
// transaction, so a crash never leaves a run halfway between two states.
class Scheduler {
 public:
  struct Taken {
    std::int64_t number = 0;
    Job job;
  };
  // A running job that the plan no longer wants.
  struct Unwanted {
    std::int64_t number = 0;
    std::string reason;
  };

  explicit Scheduler(Store store) : store_(std::move(store)) {}

  Store& store() { return store_; }

  Result<RunRecord> submit(workflow::Submission submission);
  Result<std::optional<Taken>> take();
  Result<std::vector<Taken>> running();
  // Ends the job if it is in the state `from`, and else does nothing.
  Result<std::vector<Unwanted>> complete(std::int64_t number, JobState from,
                                         const JobResult& result);

  // Also those that become due because of it.
  Result<> cancel_queued(std::int64_t run, const std::string& reason);

 private:
  Result<> load_planner(std::int64_t run);
  Result<> use_planner(std::int64_t run, workflow::Submission submission);
  Result<std::vector<Unwanted>> advance(std::int64_t run);
  Result<Job> build(const JobRecord& record);
  // A job that cannot be built is failed, so that it does not block the queue.
  Result<std::optional<Taken>> build_or_fail(const JobRecord& record);

  Store store_;
  // One is enough: a run's jobs mostly come together, and a long queue must not cost memory.
  std::int64_t planned_run_ = 0;
  std::unique_ptr<workflow::Planner> planner_;
};

}  // namespace stoker::queue
