#include "agent/queue/local/local_queue.hpp"

#include "agent/queue/local/scheduler.hpp"

namespace stoker::queue {
namespace {

Assignment assignment_of(Scheduler::Taken taken) {
  return {.id = history::local_id(taken.number),
          .job = std::move(taken.job),
          .run_key = std::move(taken.run_key),
          .needs_artifact_service = true,
          .submitter = Submitter::owner};
}

// Caches outlive a throw-away queue, and a key made of github.run_id counts on its being new.
std::int64_t run_id_base_for(const history::History& history) {
  if (!history.is_throw_away()) return 0;
  return std::chrono::floor<Duration>(WallClock::now().time_since_epoch()).count();
}

}  // namespace

class LocalQueue::JobLease final : public Lease {
 public:
  JobLease(LocalQueue& queue, std::int64_t number, Assignment job, Reservation place)
      : Lease(std::move(job), std::move(place)), queue_(queue), number_(number) {}

  Task<Result<>> complete(JobResult result) override {
    co_return co_await queue_.complete(number_, true, result);
  }

 private:
  LocalQueue& queue_;
  std::int64_t number_;
};

LocalQueue::LocalQueue(history::History& history)
    : history_(history),
      scheduler_(std::make_unique<Scheduler>(history.database(), run_id_base_for(history))) {}
LocalQueue::~LocalQueue() = default;

template <class Work>
Task<std::invoke_result_t<Work>> LocalQueue::change(Work work) {
  std::vector<Scheduler::Unwanted> unwanted;
  auto result = co_await history_.strand().run([&] {
    auto done = work();
    unwanted = scheduler_->take_unwanted();
    return done;
  });
  for (const auto& job : unwanted) cancel_lease(job.number, {.reason = job.reason});
  may_have_job_ = true;
  wake_.notify();
  history_.changed().notify();
  co_return result;
}

LeasePtr LocalQueue::lease(std::int64_t number, Assignment assignment, Reservation reservation) {
  std::erase_if(leases_, [](const auto& entry) { return entry.second.expired(); });
  auto made =
      std::make_shared<JobLease>(*this, number, std::move(assignment), std::move(reservation));
  leases_[number] = made;
  return made;
}

void LocalQueue::cancel_lease(std::int64_t number, const journal::CancelRequest& request) {
  const auto found = leases_.find(number);
  if (const auto held = found == leases_.end() ? nullptr : found->second.lock())
    held->cancel(request);
}

Task<Result<std::vector<LeasePtr>>> LocalQueue::resume(SlotPermit permit) {
  std::vector<Scheduler::Unwanted> unwanted;
  STOKER_CO_LET(running, co_await history_.strand().run([&] {
    auto found = scheduler_->running();
    unwanted = scheduler_->take_unwanted();
    return found;
  }));
  std::vector<LeasePtr> leases;
  for (auto& taken : running) {
    const auto number = taken.number;
    leases.push_back(lease(number, assignment_of(std::move(taken)), permit.reserve_next()));
  }
  for (const auto& job : unwanted) cancel_lease(job.number, {.reason = job.reason});
  co_return leases;
}

Task<Result<LeasePtr>> LocalQueue::acquire(SlotPermit permit) {
  permit.watch([this](Demand /*demand*/) { wake_.notify(); });
  while (permit.demand() != Demand::closed) {
    auto reservation = may_have_job_ ? permit.reserve() : std::nullopt;
    if (!reservation) {
      co_await wake_.wait();
      continue;
    }
    auto taken = co_await change([&] { return scheduler_->take(); });
    if (!taken)
      co_return machine_error(taken.error().message, taken.error().advice);  // It may pass.
    // The calls end in their order, so whatever adds a job after this one's look sets it again.
    may_have_job_ = taken->has_value();
    if (!*taken) continue;
    const auto number = (*taken)->number;
    if (on_take_) on_take_(number, (*taken)->job.name);
    co_return lease(number, assignment_of(std::move(**taken)), std::move(*reservation));
  }
  co_return LeasePtr();
}

Task<Result<>> LocalQueue::complete(std::int64_t job, bool running, const JobResult& result) {
  co_return co_await change([&] { return scheduler_->complete(job, running, result); });
}

Task<Result<std::vector<history::RunRecord>>> LocalQueue::submit(
    std::vector<workflow::Submission> submissions) {
  co_return co_await change([&] { return scheduler_->submit(std::move(submissions)); });
}

Task<Result<history::JobRecord>> LocalQueue::cancel(std::int64_t number,
                                                    journal::CancelRequest request) {
  const JobResult cancelled{.conclusion = Conclusion::cancelled, .reason = request.reason};
  STOKER_CO_LET(before, co_await history_.job(number));
  if (before.is_local()) STOKER_CO_TRY(co_await complete(number, false, cancelled));
  STOKER_CO_LET(record, co_await history_.job(number));
  if (record.state == history::JobState::running) cancel_lease(number, request);
  co_return record;
}

Task<Result<>> LocalQueue::cancel_run(std::int64_t number, std::string reason) {
  co_return co_await change([&] { return scheduler_->cancel_run(number, reason); });
}

Task<Result<>> LocalQueue::cancel_queued(std::string reason) {
  co_return co_await change([&] { return scheduler_->cancel_queued(reason); });
}

}  // namespace stoker::queue
