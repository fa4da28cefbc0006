#pragma once

#include "agent/queue/github/live_feed.hpp"
#include "agent/queue/github/log_uploads.hpp"
#include "agent/queue/github/step_updates.hpp"
#include "common/async/task_group.hpp"

namespace stoker::queue::github {

// GitHub's side of a job that this runner has acquired: its lease, and all that is reported.
class LeasedJob {
 public:
  // `on_lost` is called if GitHub takes the job away.
  LeasedJob(const Protocol& protocol, JobAddress address, const journal::JobFolder& folder,
            std::function<void(std::string reason)> on_lost);

  [[nodiscard]] const std::string& job_id() const { return address_.job_id; }
  // Begins to renew and report, unless it has.
  void start();
  void journal_grew();
  void stop_retrying();

  // Once started, await it before the object goes. False if GitHub could not be reached, and a
  // later daemon should try again.
  Task<bool> finish(JobResult result);

 private:
  Task<> keep_lease();
  Task<> limit_reporting();
  Task<bool> complete(const JobResult& result, const Strings& warnings);
  void lose(std::string reason);
  void stop_reporting();
  void note(const std::vector<int>& changed);

  const Protocol& protocol_;
  JobAddress address_;
  std::function<void(std::string)> on_lost_;
  Deadline lease_end_;
  bool has_started_ = false;
  bool is_lost_ = false;
  StopToken first_renewal_;  // Triggered once nothing is to be gained by waiting for it.
  StopToken lease_over_;
  StopToken reporting_over_;
  StopToken reporting_retries_;
  StopToken completion_retries_;

  JobProgress progress_;
  ResultsService results_;
  StepUpdates updates_;
  LogUploads uploads_;
  LiveFeed feed_;
  TaskGroup reporters_;
  TaskGroup others_;
};

}  // namespace stoker::queue::github
