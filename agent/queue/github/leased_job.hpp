#pragma once

#include "agent/queue/github/live_feed.hpp"
#include "agent/queue/github/log_uploads.hpp"
#include "agent/queue/github/step_updates.hpp"
#include "agent/queue/github/wind_down.hpp"
#include "common/async/task_group.hpp"

namespace stoker::queue::github {

// GitHub's side of a job that this runner has acquired: its lease, and all that is reported.
class LeasedJob {
 public:
  using CancelHandler = std::function<void(const journal::CancelRequest&)>;

  LeasedJob(const Protocol& protocol, JobAddress address, const journal::JobFolder& folder,
            CancelHandler on_cancel, std::function<void()> on_clearance);

  [[nodiscard]] const std::string& job_id() const { return address_.job_id; }
  // Begins to renew and report, unless it has.
  void start();
  void journal_grew();
  void stop_retrying();
  // GitHub has cancelled it, and waits so long for its result.
  void cancel_within(Duration timeout);
  // GitHub has offered another job, which it does when it has given this one up.
  void make_way();

  // Once started, await it before the object goes. False if GitHub could not be reached, and a
  // later daemon should try again.
  Task<bool> finish(JobResult result);

 private:
  Task<> keep_lease();
  Task<> clear();
  Task<> keep_time();
  Task<> report_end();
  Task<> limit_reporting();
  Task<bool> complete(const JobResult& result, const Strings& warnings);
  void lose(std::string reason);
  void cancel(std::string reason);
  void wind_down(Duration timeout);
  void stop_reporting();
  void note(const std::vector<int>& changed);

  const Protocol& protocol_;
  JobAddress address_;
  CancelHandler on_cancel_;
  std::function<void()> on_clearance_;
  Deadline lease_end_;
  Deadline next_renewal_;
  WindDown wind_down_;
  std::string cancel_reason_;
  std::optional<JobResult> result_;
  Notifier changed_;
  bool has_started_ = false;
  bool is_lost_ = false;
  bool is_in_the_way_ = false;
  bool is_settled_ = false;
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
