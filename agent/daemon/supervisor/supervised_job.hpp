#pragma once

#include "agent/journal/job_folder.hpp"
#include "agent/queue/queue.hpp"
#include "agent/settings/settings.hpp"
#include "common/async/off_loop.hpp"
#include "platform/doorbell.hpp"

namespace stoker::daemon {

// How workers are started. The same for all jobs.
struct WorkerLaunch {
  Path executable;
  settings::Settings settings;
  // Under `stoker run`: workers end with this process, and nothing need survive a power cut.
  bool throw_away = false;
  // This process's descendants that belong to no live worker.
  std::function<std::vector<platform::ProcessId>()> strays;
};

// Sees one job through its worker process to a result, whatever becomes of the worker.
class SupervisedJob {
 public:
  // With a ticket, it adopts the worker that an earlier daemon started.
  SupervisedJob(EventLoop& loop, Strand& disk, const WorkerLaunch& launch,
                journal::JobFolder folder, queue::Assignment& assignment, int slot,
                std::optional<journal::Ticket> ticket);

  Task<JobResult> run();
  // A second request with force kills the worker.
  void cancel(const journal::CancelRequest& request);
  // See Job::awaits_clearance.
  void grant_clearance();

  [[nodiscard]] const std::string& name() const { return order_.job.name; }
  [[nodiscard]] int slot() const { return ticket_.slot; }
  [[nodiscard]] const platform::ProcessId& worker() const { return ticket_.worker; }
  // From then on the journal is complete.
  [[nodiscard]] bool ended() const { return ended_; }
  // Notified when the journal has grown or the job has ended.
  Notifier& progress() { return progress_; }

 private:
  Result<> open_folder();
  Task<Result<JobResult>> see_through();
  Task<Result<int>> run_worker(bool clean_up);
  Task<Result<std::optional<JobResult>>> stored_result();
  [[nodiscard]] std::string cause_of_death(std::optional<int> exit_code) const;

  EventLoop& loop_;
  Strand& disk_;
  const WorkerLaunch& launch_;
  journal::JobFolder folder_;
  bool adopted_;
  journal::Ticket ticket_;
  WorkOrder order_;
  std::unique_ptr<platform::Doorbell> journal_bell_;
  std::unique_ptr<platform::Doorbell> cancel_bell_;
  std::unique_ptr<platform::Doorbell> clearance_bell_;
  std::optional<journal::CancelRequest> cancel_request_;
  Notifier progress_;
  bool is_cleared_ = false;
  bool ended_ = false;
};

}  // namespace stoker::daemon
