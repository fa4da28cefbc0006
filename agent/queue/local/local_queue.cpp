#include "agent/queue/local/local_queue.hpp"

#include "agent/queue/local/scheduler.hpp"

namespace stoker::queue {
namespace {

constexpr std::string_view kIdPrefix = "local-";

Assignment assignment_of(Scheduler::Taken taken) {
  return {.id = LocalQueue::assignment_id(taken.number),
          .job = std::move(taken.job),
          .run_key = std::move(taken.run_key),
          .needs_artifact_service = true};
}

template <class Record>
Result<Record> require(Result<std::optional<Record>> found, std::string_view kind,
                       std::int64_t number) {
  STOKER_LET(record, std::move(found));
  if (record) return std::move(*record);
  return input_error(concat("there is no ", kind, " ", number), "\"stoker jobs\" lists them.");
}

}  // namespace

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
  for (const auto& job : unwanted) on_cancel_(assignment_id(job.number), {.reason = job.reason});
  co_return result;
}

// Those that are no longer wanted are named by the first take(), when the supervisor has them.
Task<Result<std::vector<Assignment>>> LocalQueue::resume() {
  STOKER_CO_LET(running, co_await thread_.run([&] { return scheduler_->running(); }));
  std::vector<Assignment> assignments;
  for (auto& taken : running) assignments.push_back(assignment_of(std::move(taken)));
  co_return assignments;
}

Task<Result<std::optional<Assignment>>> LocalQueue::take() {
  if (!std::exchange(has_taken_, true)) co_await change([] { return true; });
  while (demand_ != Demand::closed) {
    const auto seen = changed_.count();
    if (demand_ == Demand::wanted) {
      auto taken = co_await change([&] { return scheduler_->take(); });
      if (!taken)
        co_return machine_error(taken.error().message, taken.error().advice);  // It may pass.
      if (*taken) {
        if (on_take_) on_take_((*taken)->number, (*taken)->job.name);
        changed_.notify();
        co_return std::optional(assignment_of(std::move(**taken)));
      }
    }
    co_await changed_.wait_past(seen);
  }
  co_return std::optional<Assignment>();
}

void LocalQueue::set_demand(Demand demand) {
  demand_ = demand;
  changed_.notify();
}

Task<Result<>> LocalQueue::complete(std::int64_t job, bool running, const JobResult& result) {
  auto completed = co_await change([&] { return scheduler_->complete(job, running, result); });
  changed_.notify();
  co_return completed;
}

Task<Result<>> LocalQueue::finish(std::string id, JobResult result) {
  co_return co_await complete(job_number(id).value_or(0), true, result);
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
  if (record.state == JobState::running) on_cancel_(assignment_id(record), request);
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
