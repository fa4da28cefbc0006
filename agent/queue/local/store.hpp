#pragma once

#include "agent/queue/local/groups.hpp"
#include "agent/queue/local/records.hpp"
#include "common/sqlite.hpp"

namespace stoker::queue {

// The embedded queue's tables. Every call blocks.
class Store {
 public:
  // Refuses, and leaves untouched, a database that a newer stoker wrote.
  static Result<Store> open(std::string_view path);

  Result<> transaction(const std::function<Result<>()>& work);

  Result<std::int64_t> add_run(std::string_view submission);
  Result<std::string> submission_of(std::int64_t run);
  // The submission goes, and with it the run's secrets.
  Result<> complete_run(std::int64_t run, Conclusion conclusion);
  Result<std::optional<RunRecord>> run(std::int64_t number);

  Result<std::int64_t> add_job(const JobRecord& job);
  // For a server's job. Neither does anything a second time.
  Result<> note_begin(const JobRecord& job, std::string_view run_key);
  Result<> note_end(std::string_view assignment, const JobResult& result);
  // If it is pending.
  Result<> queue_job(std::int64_t number);
  Result<> start_job(std::int64_t number);
  Result<> complete_job(std::int64_t number, const JobResult& result);
  Result<std::optional<JobRecord>> job(std::int64_t number);
  // The queue's own, oldest first. A negative limit is none.
  Result<std::vector<JobRecord>> jobs_in(JobState state, std::int64_t limit = -1);
  // All that have not ended, and the latest `limit`. Oldest first.
  Result<std::vector<JobRecord>> recent_jobs(std::int64_t limit);
  Result<std::int64_t> count(JobState state);
  Result<bool> has_unfinished_jobs();
  // Forgets the runs that had ended before that timestamp.
  Result<> prune(std::string_view before);

  Result<std::map<std::string, workflow::ClaimState>> claims_of(std::int64_t run);
  // Those that have not been released, oldest first.
  Result<std::vector<GroupMember>> members_of(std::string_view group);
  Result<> save_claim(std::string_view group, const GroupMember& member);
  // Gives its group.
  Result<std::string> release_claim(std::int64_t run, std::string_view key);

 private:
  explicit Store(sqlite::Database database) : database_(std::move(database)) {}
  Result<std::vector<JobRecord>> select_jobs(std::string_view clauses,
                                             sqlite::Parameters parameters);

  sqlite::Database database_;
  bool secrets_linger_ = false;
};

}  // namespace stoker::queue
