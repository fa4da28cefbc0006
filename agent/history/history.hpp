#pragma once

#include <deque>
#include <memory>

#include "agent/history/database.hpp"
#include "common/async/off_loop.hpp"
#include "platform/path.hpp"

namespace stoker::history {

// The runs and jobs of every queue, for code on the loop.
class History {
 public:
  // An empty path gives one that lasts as long as the object.
  static Result<std::unique_ptr<History>> open(const Path& file);
  History(Database database, bool throw_away)
      : database_(std::move(database)),
        is_throw_away_(throw_away),
        strand_(throw_away ? Strand::Place::on_loop : Strand::Place::off_loop) {}

  [[nodiscard]] bool is_throw_away() const { return is_throw_away_; }

  // A number that is not known is the caller's fault.
  Task<Result<JobRecord>> job(std::int64_t number);
  Task<Result<RunRecord>> run(std::int64_t number, Outputs outputs = Outputs::some);
  Task<Result<std::vector<JobRecord>>> jobs_after(std::int64_t run, std::int64_t job);
  Task<Result<std::vector<JobRecord>>> running_jobs();
  Task<Result<std::int64_t>> count(JobState state);
  Task<Result<bool>> has_unfinished_jobs();
  Task<Result<std::vector<JobRecord>>> find_jobs(const JobFilter& filter);
  Task<Result<std::vector<TimedJob>>> timed_jobs(const JobFilter& filter);
  Task<Result<FilterValues>> filter_values(const JobFilter& filter);
  Task<Result<std::optional<JobRecord>>> last_success(const JobRecord& job);

  // Lists a server's job. `run_key` is the same for all jobs of its run.
  Task<Result<>> note_begin(JobRecord job, std::string run_key);
  Task<Result<>> note_end(std::string assignment, JobResult result);
  Task<> note_held(std::string id, bool is_held);
  Task<Result<>> note_slot(std::string id, int slot);
  // Keeps what its steps took, which `folder` has, for longer than that may last.
  Task<Result<>> note_steps(std::string id, Path folder);
  // Forgets the runs that ended longer ago than that.
  Task<Result<>> prune(Duration age);

  // Notified whenever a job is added or changes its state.
  Notifier& changed() { return changed_; }

  // For the embedded queue. The database may be used only in calls on the strand.
  Database& database() { return database_; }
  Strand& strand() { return strand_; }

 private:
  Database database_;
  bool is_throw_away_;
  Strand strand_;
  std::deque<Notifier*> lookups_;  // Of jobs. The first is under way.
  Notifier changed_;
};

}  // namespace stoker::history
