#pragma once

#include <set>

#include "agent/history/filter.hpp"
#include "agent/history/records.hpp"
#include "common/sqlite.hpp"

namespace stoker::history {

// How much of their outputs a list of jobs has. `some` are those of the latest, up to 4 MiB.
enum class Outputs : std::uint8_t { all, some };

// queue.db. Every call blocks.
class Database {
 public:
  // Brings the first release's up to date. Refuses, and leaves untouched, one in an unknown format.
  static Result<Database> open(std::string_view path);
  // The same, but the file stays in its format.
  static Result<Database> open_to_read(std::string_view path);
  // In memory, and quick to make. It cannot be searched or pruned.
  static Result<Database> throw_away();

  // For the embedded queue, whose submissions and groups must change in one transaction with its
  // jobs.
  sqlite::Database& connection() { return database_; }

  // For a job of the embedded queue.
  Result<std::int64_t> add_job(const JobRecord& job);
  // If it is pending.
  Result<> queue_job(std::int64_t number);
  Result<> start_job(std::int64_t number);
  Result<> complete_job(std::int64_t number, const JobResult& result);
  Result<> requeue_running_jobs();
  // For a server's job. Neither does anything a second time.
  Result<> note_begin(const JobRecord& job, std::string_view run_key);
  Result<> note_end(std::string_view assignment, const JobResult& result);
  // By the job's id. It is not stored: a later daemon learns it from the journal.
  void note_held(const std::string& id, bool is_held);
  // For a job of any queue, by its id. These two do not wait for the disk.
  Result<> note_slot(std::string_view id, int slot);
  Result<> note_steps(std::string_view id, const std::vector<StepTime>& steps);
  // Forgets the runs that had ended before that timestamp.
  Result<> prune(std::string_view before);

  Result<std::optional<RunRecord>> run(std::int64_t number, Outputs outputs = Outputs::all);
  // Those of the run with a higher number than `job`, with some outputs.
  Result<std::vector<JobRecord>> jobs_after(std::int64_t run, std::int64_t job);
  Result<std::optional<JobRecord>> job(std::int64_t number);
  // Oldest first. A negative limit is none.
  Result<std::vector<JobRecord>> local_jobs_in(JobState state, std::int64_t limit = -1);
  // Those of every queue. Oldest first.
  Result<std::vector<JobRecord>> running_jobs();
  Result<std::int64_t> count(JobState state);
  Result<bool> has_unfinished_jobs();
  // Of a server's job, or 0.
  Result<std::int64_t> number_of(std::string_view assignment);
  // The highest that was ever given out, or 0.
  Result<std::int64_t> last_job_number();

  // Of those that match, the latest and, unless the filter has `before`, all that have not ended.
  // Oldest first, with some outputs.
  Result<std::vector<JobRecord>> find_jobs(const JobFilter& filter);
  // The latest that match and have ended, unless they were skipped. Oldest first.
  Result<std::vector<TimedJob>> timed_jobs(const JobFilter& filter);
  // The filter's repository narrows the workflows and branches, and its workflow the branches.
  Result<FilterValues> filter_values(const JobFilter& filter);
  // The latest of the same repository, workflow and name, before this one if that has a number.
  Result<std::optional<JobRecord>> last_success(const JobRecord& job);

 private:
  explicit Database(sqlite::Database database) : database_(std::move(database)) {}
  Result<> update_unsynced(std::string_view id, std::string_view column, sqlite::Parameter value);
  Result<std::vector<JobRecord>> select_jobs(std::string_view clauses,
                                             sqlite::Parameters parameters,
                                             Outputs outputs = Outputs::all);
  // `condition` is a WHERE clause. Oldest first.
  Result<std::vector<JobRecord>> list_jobs(std::string_view condition,
                                           sqlite::Parameters parameters, Outputs outputs);

  sqlite::Database database_;
  std::set<std::string> held_;
};

// A number that is not known is the caller's fault. `kind` is "job" or "run".
template <class Record>
Result<Record> require(Result<std::optional<Record>> found, std::string_view kind,
                       std::int64_t number) {
  STOKER_LET(record, std::move(found));
  if (record) return std::move(*record);
  return input_error(concat("there is no ", kind, " ", number), "\"stoker jobs\" lists them.");
}

}  // namespace stoker::history
