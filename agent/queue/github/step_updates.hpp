#pragma once

#include <set>

#include "agent/queue/github/job_progress.hpp"
#include "agent/queue/github/results_service.hpp"

namespace stoker::queue::github {

// Keeps GitHub's list of a job's steps current: at once after a quiet spell, and else in batches.
class StepUpdates {
 public:
  StepUpdates(ResultsService& results, JobProgress& progress)
      : results_(results), progress_(progress) {}

  void on_progress(const std::vector<int>& changed);
  // Returns when the progress is closed and all of it has been sent.
  Task<> run();
  // Returns once an update has been answered or none will be, or at the deadline.
  Task<> wait_for_answer(Deadline deadline) { return answered_.wait(deadline); }

 private:
  ResultsService& results_;
  JobProgress& progress_;
  std::set<int> unsent_;
  Notifier changed_;
  StopToken answered_;
};

}  // namespace stoker::queue::github
