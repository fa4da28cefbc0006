#pragma once

#include <map>

#include "agent/queue/local/records.hpp"
#include "agent/queue/queue.hpp"
#include "agent/workflow/submission.hpp"
#include "common/async/off_loop.hpp"

namespace stoker::queue {

class Scheduler;

// The embedded queue, for workflows that are submitted on this machine.
class LocalQueue final : public Queue {
 public:
  // An empty path gives a queue that lasts as long as the object.
  static Result<std::unique_ptr<LocalQueue>> open(const Path& database);
  explicit LocalQueue(std::unique_ptr<Scheduler> scheduler);
  ~LocalQueue() override;

  static std::string assignment_id(std::int64_t job);
  static std::string assignment_id(const JobRecord& job);
  static std::optional<std::int64_t> job_number(std::string_view assignment_id);

  Task<Result<std::vector<LeasePtr>>> resume(SlotPermit permit) override;
  Task<Result<LeasePtr>> acquire(SlotPermit permit) override;

  // Hears of each job as it is taken.
  using TakeHandler = std::function<void(std::int64_t job, const std::string& name)>;
  void on_take(TakeHandler handler) { on_take_ = std::move(handler); }

  // If one of the workflows is wrong, nothing is stored.
  Task<Result<std::vector<RunRecord>>> submit(std::vector<workflow::Submission> submissions);
  // A queued job ends at once, and a running one is asked to, unless it is a server's. Gives the
  // job as it then stands.
  Task<Result<JobRecord>> cancel(std::int64_t number, journal::CancelRequest request);

  // All that have not begun, in every run.
  Task<Result<>> cancel_queued(std::string reason);

  // Lists a server's job among the queue's own. `run_key` is the same for all jobs of its run.
  Task<Result<>> note_begin(JobRecord job, std::string run_key);
  Task<Result<>> note_end(std::string assignment, JobResult result);

  // Forgets the runs that ended longer ago than that.
  Task<Result<>> prune(Duration age);

  // A number that is not known is the caller's fault.
  Task<Result<JobRecord>> job(std::int64_t number);
  Task<Result<RunRecord>> run(std::int64_t number);
  Task<Result<std::vector<JobRecord>>> recent_jobs(std::int64_t limit);
  Task<Result<std::int64_t>> count(JobState state);
  Task<Result<bool>> is_idle();

  // Notified whenever a job is added or changes its state.
  Notifier& changed() { return changed_; }

 private:
  class JobLease;

  // Calls `work` on the thread, and cancels the running jobs that it has made unwanted.
  template <class Work>
  Task<std::invoke_result_t<Work>> change(Work work);
  Task<Result<>> complete(std::int64_t job, bool running, const JobResult& result);
  LeasePtr lease(std::int64_t number, Assignment assignment, Reservation reservation);
  void cancel_lease(std::int64_t number, const journal::CancelRequest& request);

  std::unique_ptr<Scheduler> scheduler_;
  Strand thread_;  // After the scheduler, so that it ends first.
  Notifier changed_;
  Notifier wake_;  // For acquire().
  bool may_have_job_ = true;
  std::map<std::int64_t, std::weak_ptr<Lease>> leases_;  // By the job's number.
  TakeHandler on_take_;
};

}  // namespace stoker::queue
