#include "agent/history/history.hpp"

#include "agent/history/step_times.hpp"
#include "platform/files.hpp"

namespace stoker::history {

Result<std::unique_ptr<History>> History::open(const Path& file) {
  // It holds secrets. SQLite gives the files that it adds the mode of this one.
  if (!file.empty()) STOKER_TRY(platform::File::open(file, platform::File::Mode::append_private));
  STOKER_LET(opened, file.empty() ? Database::throw_away() : Database::open(file.string()));
  return std::make_unique<History>(std::move(opened), file.empty());
}

// Hundreds of followers may ask at once. They have a line of their own, so that any other call
// finds at most one of them ahead of it on the strand.
Task<Result<JobRecord>> History::job(std::int64_t number) {
  Notifier turn;
  lookups_.push_back(&turn);
  while (lookups_.front() != &turn) co_await turn.wait();
  auto found = co_await strand_.run([&] { return require(database_.job(number), "job", number); });
  lookups_.pop_front();
  if (!lookups_.empty()) lookups_.front()->notify();
  co_return found;
}

Task<Result<RunRecord>> History::run(std::int64_t number, Outputs outputs) {
  co_return co_await strand_.run(
      [&] { return require(database_.run(number, outputs), "run", number); });
}

Task<Result<std::vector<JobRecord>>> History::jobs_after(std::int64_t run, std::int64_t job) {
  co_return co_await strand_.run([&] { return database_.jobs_after(run, job); });
}

Task<Result<std::vector<JobRecord>>> History::running_jobs() {
  co_return co_await strand_.run([&] { return database_.running_jobs(); });
}

Task<Result<std::int64_t>> History::count(JobState state) {
  co_return co_await strand_.run([&] { return database_.count(state); });
}

Task<Result<bool>> History::has_unfinished_jobs() {
  co_return co_await strand_.run([&] { return database_.has_unfinished_jobs(); });
}

Task<Result<std::vector<JobRecord>>> History::find_jobs(const JobFilter& filter) {
  co_return co_await strand_.run([&] { return database_.find_jobs(filter); });
}

Task<Result<std::vector<TimedJob>>> History::timed_jobs(const JobFilter& filter) {
  co_return co_await strand_.run([&] { return database_.timed_jobs(filter); });
}

Task<Result<FilterValues>> History::filter_values(const JobFilter& filter) {
  co_return co_await strand_.run([&] { return database_.filter_values(filter); });
}

Task<Result<std::optional<JobRecord>>> History::last_success(const JobRecord& job) {
  co_return co_await strand_.run([&] { return database_.last_success(job); });
}

Task<Result<>> History::note_begin(JobRecord job, std::string run_key) {
  auto noted = co_await strand_.run([&] { return database_.note_begin(job, run_key); });
  changed_.notify();
  co_return noted;
}

Task<Result<>> History::note_end(std::string assignment, JobResult result) {
  auto noted = co_await strand_.run([&] { return database_.note_end(assignment, result); });
  changed_.notify();
  co_return noted;
}

Task<> History::note_held(std::string id, bool is_held) {
  co_await strand_.run([&] { database_.note_held(id, is_held); });
  changed_.notify();
}

Task<Result<>> History::note_slot(std::string id, int slot) {
  auto noted = co_await strand_.run([&] { return database_.note_slot(id, slot); });
  changed_.notify();
  co_return noted;
}

// The journal is read on the strand too, so that whoever has seen the job end finds its steps.
Task<Result<>> History::note_steps(std::string id, Path folder) {
  co_return co_await strand_.run([&] { return database_.note_steps(id, step_times_in(folder)); });
}

Task<Result<>> History::prune(Duration age) {
  const std::string before(TimestampFormatter().format(WallClock::now() - age));
  co_return co_await strand_.run([&] { return database_.prune(before); });
}

}  // namespace stoker::history
