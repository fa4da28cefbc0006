#pragma once

#include <map>

#include "agent/history/history.hpp"
#include "agent/queue/queue.hpp"
#include "agent/workflow/submission.hpp"

namespace stoker::queue {

class Scheduler;

// The embedded queue, for workflows that are submitted on this machine. Its runs and jobs are
// read from the history.
class LocalQueue final : public Queue {
 public:
  explicit LocalQueue(history::History& history);
  ~LocalQueue() override;

  Task<Result<std::vector<LeasePtr>>> resume(SlotPermit permit) override;
  Task<Result<LeasePtr>> acquire(SlotPermit permit) override;

  // Hears of each job as it is taken.
  using TakeHandler = std::function<void(std::int64_t job, const std::string& name)>;
  void on_take(TakeHandler handler) { on_take_ = std::move(handler); }

  // If one of the workflows is wrong, nothing is stored.
  Task<Result<std::vector<history::RunRecord>>> submit(
      std::vector<workflow::Submission> submissions);
  // A queued job ends at once, and a running one is asked to, unless it is a server's. Gives the
  // job as it then stands.
  Task<Result<history::JobRecord>> cancel(std::int64_t number, journal::CancelRequest request);
  // As on GitHub, jobs whose `if` holds for a cancelled run go on. A run that has ended, or is a
  // server's, is left as it is.
  Task<Result<>> cancel_run(std::int64_t number, std::string reason);

  // All that have not begun, in every run.
  Task<Result<>> cancel_queued(std::string reason);

 private:
  class JobLease;

  // Calls `work` on the strand, and cancels the running jobs that it has made unwanted.
  template <class Work>
  Task<std::invoke_result_t<Work>> change(Work work);
  Task<Result<>> complete(std::int64_t job, bool running, const JobResult& result);
  LeasePtr lease(std::int64_t number, Assignment assignment, Reservation reservation);
  void cancel_lease(std::int64_t number, const journal::CancelRequest& request);

  history::History& history_;
  std::unique_ptr<Scheduler> scheduler_;  // Only for calls on the history's strand.
  Notifier wake_;                         // For acquire().
  bool may_have_job_ = true;
  std::map<std::int64_t, std::weak_ptr<Lease>> leases_;  // By the job's number.
  TakeHandler on_take_;
};

}  // namespace stoker::queue
