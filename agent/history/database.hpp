#pragma once

#include <set>

#include "agent/history/records.hpp"
#include "common/sqlite.hpp"

namespace stoker::history {

// How much of their outputs a list of jobs has. `some` are those of the latest, up to 4 MiB.
enum class Outputs : std::uint8_t { all, some };

// queue.db. Every call blocks.
class Database {
 public:
  // Refuses, and leaves untouched, one in another format.
  static Result<Database> open(std::string_view path);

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
  // Forgets the runs that had ended before that timestamp.
  Result<> prune(std::string_view before);

  Result<std::optional<RunRecord>> run(std::int64_t number, Outputs outputs = Outputs::all);
  // Those of the run with a higher number than `job`, with some outputs.
  Result<std::vector<JobRecord>> jobs_after(std::int64_t run, std::int64_t job);
  Result<std::optional<JobRecord>> job(std::int64_t number);
  // Oldest first. A negative limit is none.
  Result<std::vector<JobRecord>> local_jobs_in(JobState state, std::int64_t limit = -1);
  // All that have not ended, and the latest `limit`. Oldest first, with some outputs.
  Result<std::vector<JobRecord>> recent_jobs(std::int64_t limit);
  Result<std::int64_t> count(JobState state);
  Result<bool> has_unfinished_jobs();
  // Of a server's job, or 0.
  Result<std::int64_t> number_of(std::string_view assignment);
  // The highest that was ever given out, or 0.
  Result<std::int64_t> last_job_number();

 private:
  explicit Database(sqlite::Database database) : database_(std::move(database)) {}
  Result<std::vector<JobRecord>> select_jobs(std::string_view clauses,
                                             sqlite::Parameters parameters,
                                             Outputs outputs = Outputs::all);
  // `condition` is a WHERE clause. Oldest first.
  Result<std::vector<JobRecord>> list_jobs(std::string_view condition,
                                           sqlite::Parameters parameters, Outputs outputs);

  sqlite::Database database_;
  std::set<std::string> held_;
};

}  // namespace stoker::history
