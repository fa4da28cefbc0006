#include "agent/queue/local/local_queue.hpp"

#include "agent/queue/local/scheduler.hpp"

namespace stoker::queue {
namespace {

constexpr std::string_view kIdPrefix = "local-";

Assignment assignment_of(Scheduler::Taken taken) {
  return {.id = LocalQueue::assignment_id(taken.number),
          .job = std::move(taken.job),
          .run_key = std::move(taken.run_key),
          .needs_artifact_service = true,
          .submitter = Submitter::owner};
}

template <class Record>
Result<Record> require(Result<std::optional<Record>> found, std::string_view kind,
                       std::int64_t number) {
  STOKER_LET(record, std::move(found));
  if (record) return std::move(*record);
  return input_error(concat("there is no ", kind, " ", number), "\"stoker jobs\" lists them.");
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

Result<std::unique_ptr<LocalQueue>> LocalQueue::open(const Path& database) {
  // It holds secrets. SQLite gives the files that it adds the mode of this one.
  if (!database.empty())
    STOKER_TRY(platform::File::open(database, platform::File::Mode::append_private));
  STOKER_LET(store,
             Store::open(database.empty() ? sqlite::Database::kInMemory : database.string()));
  // Caches outlive a throw-away queue, and a key made of github.run_id counts on its being new.
  const auto now = std::chrono::floor<Duration>(WallClock::now().time_since_epoch());
  return std::make_unique<LocalQueue>(
      std::make_unique<Scheduler>(std::move(store), database.empty() ? now.count() : 0));
}

LocalQueue::LocalQueue(std::unique_ptr<Scheduler> scheduler) : scheduler_(std::move(scheduler)) {}
LocalQueue::~LocalQueue() = default;

std::string LocalQueue::assignment_id(std::int64_t job) {
  return concat(kIdPrefix, job);
}

std::string LocalQueue::assignment_id(const JobRecord& job) {
  return job.assignment.empty() ? assignment_id(job.number) : job.assignment;
}

std::optional<std::int64_t> LocalQueue::job_number(std::string_view assignment_id) {
  if (!assignment_id.starts_with(kIdPrefix)) return std::nullopt;
  return parse_integer(assignment_id.substr(kIdPrefix.size()));
}

template <class Work>
Task<std::invoke_result_t<Work>> LocalQueue::change(Work work) {
  std::vector<Scheduler::Unwanted> unwanted;
  auto result = co_await thread_.run([&] {
    auto done = work();
    unwanted = scheduler_->take_unwanted();
    return done;
  });
  for (const auto& job : unwanted) cancel_lease(job.number, {.reason = job.reason});
  may_have_job_ = true;
  wake_.notify();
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
  STOKER_CO_LET(running, co_await thread_.run([&] {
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
    changed_.notify();  // Also without one: a job that cannot be built has failed.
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
  auto completed = co_await change([&] { return scheduler_->complete(job, running, result); });
  changed_.notify();
  co_return completed;
}

Task<Result<std::vector<RunRecord>>> LocalQueue::submit(
    std::vector<workflow::Submission> submissions) {
  auto records = co_await change([&] { return scheduler_->submit(std::move(submissions)); });
  changed_.notify();
  co_return records;
}

Task<Result<JobRecord>> LocalQueue::cancel(std::int64_t number, journal::CancelRequest request) {
  const JobResult cancelled{.conclusion = Conclusion::cancelled, .reason = request.reason};
  STOKER_CO_LET(before, co_await job(number));
  if (before.assignment.empty()) STOKER_CO_TRY(co_await complete(number, false, cancelled));
  STOKER_CO_LET(record, co_await job(number));
  if (record.state == JobState::running) cancel_lease(number, request);
  co_return record;
}

Task<Result<>> LocalQueue::cancel_queued(std::string reason) {
  auto cancelled = co_await change([&] { return scheduler_->cancel_queued(reason); });
  changed_.notify();
  co_return cancelled;
}

Task<Result<>> LocalQueue::note_begin(JobRecord job, std::string run_key) {
  auto noted = co_await thread_.run([&] { return scheduler_->store().note_begin(job, run_key); });
  changed_.notify();
  co_return noted;
}

Task<Result<>> LocalQueue::note_end(std::string assignment, JobResult result) {
  auto noted =
      co_await thread_.run([&] { return scheduler_->store().note_end(assignment, result); });
  changed_.notify();
  co_return noted;
}

Task<Result<>> LocalQueue::prune(Duration age) {
  const std::string before(TimestampFormatter().format(WallClock::now() - age));
  co_return co_await thread_.run([&] { return scheduler_->store().prune(before); });
}

Task<Result<JobRecord>> LocalQueue::job(std::int64_t number) {
  co_return co_await thread_.run(
      [&] { return require(scheduler_->store().job(number), "job", number); });
}

Task<Result<RunRecord>> LocalQueue::run(std::int64_t number) {
  co_return co_await thread_.run(
      [&] { return require(scheduler_->store().run(number), "run", number); });
}

Task<Result<std::vector<JobRecord>>> LocalQueue::recent_jobs(std::int64_t limit) {
  co_return co_await thread_.run([&] { return scheduler_->store().recent_jobs(limit); });
}

Task<Result<std::int64_t>> LocalQueue::count(JobState state) {
  co_return co_await thread_.run([&] { return scheduler_->store().count(state); });
}

Task<Result<bool>> LocalQueue::is_idle() {
  co_return co_await thread_.run([&]() -> Result<bool> {
    STOKER_LET(unfinished, scheduler_->store().has_unfinished_jobs());
    return !unfinished;
  });
}

}  // namespace stoker::queue
