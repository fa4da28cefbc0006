#include "agent/queue/local/store.hpp"

#include <array>

#include "agent/job/encoding.hpp"
#include "common/crypto/crypto.hpp"
#include "platform/secrets.hpp"

namespace stoker::queue {
namespace {

// A submission that was acknowledged survives a power cut, and deleted secrets are overwritten.
constexpr const char* kOptions =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;";

// AUTOINCREMENT, because a job's number names its folder and must never come again.
constexpr const char* kFirstFormat = R"(
  CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    submission TEXT,
    conclusion TEXT);
  CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    key TEXT NOT NULL,
    job_id TEXT NOT NULL,
    name TEXT NOT NULL,
    state TEXT NOT NULL,
    result TEXT,
    queued_at TEXT NOT NULL,
    started_at TEXT,
    completed_at TEXT,
    UNIQUE (run, key));
  CREATE INDEX jobs_by_state ON jobs (state, number);
)";

// A claim stays until its run ends, because the plan depends on how it fared.
constexpr const char* kSecondFormat = R"(
  ALTER TABLE runs ADD COLUMN key TEXT;
  UPDATE runs SET key = lower(hex(randomblob(12)));
  CREATE TABLE claims (
    number INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    key TEXT NOT NULL,
    group_name TEXT NOT NULL,
    admitted INTEGER NOT NULL,
    released INTEGER NOT NULL DEFAULT 0,
    cancellation TEXT NOT NULL,
    UNIQUE (run, key));
  CREATE INDEX claims_by_group ON claims (group_name, number) WHERE NOT released;
)";

constexpr const char* kThirdFormat = R"(
  ALTER TABLE jobs ADD COLUMN assignment TEXT;
  ALTER TABLE jobs ADD COLUMN origin TEXT;
  CREATE UNIQUE INDEX jobs_by_assignment ON jobs (assignment);
  CREATE UNIQUE INDEX runs_by_key ON runs (key);
)";
constexpr std::array kFormats{kFirstFormat, kSecondFormat, kThirdFormat};
constexpr std::size_t kRunKeyBytes = 12;

JobRecord job_in(const sqlite::Row& row) {
  JobRecord job{.number = row.integer(0),
                .run = row.integer(1),
                .key = row.text(2),
                .job_id = row.text(3),
                .name = row.text(4),
                .state = state_named(row.text(5)),
                .queued_at = row.text(7),
                .started_at = row.text(8),
                .completed_at = row.text(9),
                .assignment = row.text(10),
                .origin = row.text(11)};
  if (job.state == JobState::completed) {
    const auto result = decode_job_result(row.text(6));
    job.result = result ? *result : JobResult{.reason = "Its stored result is damaged."};
  }
  return job;
}

}  // namespace

std::string_view name_of(JobState state) {
  constexpr std::array kNames{"pending", "queued", "running", "completed"};
  return kNames.at(static_cast<std::size_t>(state));
}

JobState state_named(std::string_view name) {
  for (const auto known : {JobState::pending, JobState::running, JobState::completed}) {
    if (name == name_of(known)) return known;
  }
  return JobState::queued;
}

Result<Store> Store::open(std::string_view path) {
  STOKER_LET(database, sqlite::Database::open(path));
  STOKER_TRY(database.bring_up_to_date(kOptions, kFormats));
  return Store(std::move(database));
}

Result<> Store::transaction(const std::function<Result<>()>& work) {
  STOKER_TRY(database_.transaction(work));
  // The write-ahead log still has the pages as they were. The work is committed whether or not
  // this succeeds, so a failure only means trying again after the next.
  if (secrets_linger_) secrets_linger_ = !database_.run_script("PRAGMA wal_checkpoint(TRUNCATE)");
  return success();
}

Result<std::int64_t> Store::add_run(std::string_view submission) {
  STOKER_LET(sealed, platform::seal_secret(submission));
  return database_.query_integer(
      "INSERT INTO runs (submission, key) VALUES (?, ?) RETURNING number",
      {sealed, random_hex(kRunKeyBytes)});
}

Result<std::string> Store::submission_of(std::int64_t run) {
  std::string submission;
  STOKER_TRY(database_.query("SELECT submission FROM runs WHERE number = ?", {run},
                             [&](const sqlite::Row& row) { submission = row.text(0); }));
  return platform::unseal_secret(submission);
}

Result<> Store::complete_run(std::int64_t run, Conclusion conclusion) {
  secrets_linger_ = true;
  STOKER_TRY(database_.execute("DELETE FROM claims WHERE run = ?", {run}));
  return database_.execute("UPDATE runs SET submission = NULL, conclusion = ? WHERE number = ?",
                           {name_of(conclusion), run});
}

Result<std::optional<RunRecord>> Store::run(std::int64_t number) {
  std::optional<RunRecord> found;
  STOKER_LET(jobs, select_jobs("WHERE run = ? ORDER BY number", {number}));
  STOKER_TRY(database_.query(
      "SELECT conclusion, key FROM runs WHERE number = ?", {number}, [&](const sqlite::Row& row) {
        found = RunRecord{.number = number, .key = row.text(1), .jobs = std::move(jobs)};
        if (!row.text(0).empty()) found->conclusion = conclusion_named(row.text(0));
      }));
  return found;
}

Result<std::int64_t> Store::add_job(const JobRecord& job) {
  return database_.query_integer(
      "INSERT INTO jobs (run, key, job_id, name, state, queued_at) VALUES (?, ?, ?, ?, ?, ?) "
      "RETURNING number",
      {job.run, job.key, job.job_id, job.name, name_of(job.state), timestamp_now()});
}

Result<> Store::note_begin(const JobRecord& job, std::string_view run_key) {
  return transaction([&]() -> Result<> {
    // A conflict would use up a number.
    STOKER_TRY(database_.execute(
        "INSERT INTO runs (key) SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM runs WHERE key = ?1)",
        {run_key}));
    return database_.execute(
        "INSERT INTO jobs (run, key, assignment, job_id, name, origin, state, queued_at, "
        "started_at) "
        "SELECT number, ?2, ?2, ?3, ?4, ?5, ?6, ?7, ?7 FROM runs "
        "WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM jobs WHERE assignment = ?2)",
        {run_key, job.assignment, job.job_id, job.name, job.origin, name_of(JobState::running),
         timestamp_now()});
  });
}

Result<> Store::note_end(std::string_view assignment, const JobResult& result) {
  STOKER_LET(number,
             database_.query_integer(
                 "SELECT number FROM jobs WHERE assignment = ? AND result IS NULL", {assignment}));
  return complete_job(number, result);
}

// A server's run has no submission, and one of our own has none once it has ended.
Result<> Store::prune(std::string_view before) {
  return transaction([&]() -> Result<> {
    STOKER_TRY(database_.execute(
        "DELETE FROM jobs WHERE run IN (SELECT run FROM jobs JOIN runs ON runs.number = run WHERE "
        "submission IS NULL "
        "GROUP BY run HAVING count(*) = count(completed_at) AND max(completed_at) < ?)",
        {before}));
    return database_.execute(
        "DELETE FROM runs WHERE submission IS NULL AND NOT EXISTS (SELECT 1 FROM jobs WHERE run = "
        "runs.number)");
  });
}

Result<> Store::queue_job(std::int64_t number) {
  return database_.execute("UPDATE jobs SET state = ? WHERE number = ? AND state = ?",
                           {name_of(JobState::queued), number, name_of(JobState::pending)});
}

Result<> Store::start_job(std::int64_t number) {
  return database_.execute("UPDATE jobs SET state = ?, started_at = ? WHERE number = ?",
                           {name_of(JobState::running), timestamp_now(), number});
}

Result<> Store::complete_job(std::int64_t number, const JobResult& result) {
  return database_.execute(
      "UPDATE jobs SET state = ?, result = ?, completed_at = ? WHERE number = ?",
      {name_of(JobState::completed), encode(result), timestamp_now(), number});
}

Result<std::vector<JobRecord>> Store::select_jobs(std::string_view clauses,
                                                  sqlite::Parameters parameters) {
  std::vector<JobRecord> jobs;
  const auto statement = concat(
      "SELECT number, run, key, job_id, name, state, result, queued_at, started_at, completed_at, "
      "assignment, origin FROM jobs ",
      clauses);
  STOKER_TRY(database_.query(statement, parameters,
                             [&](const auto& row) { jobs.push_back(job_in(row)); }));
  return jobs;
}

Result<std::optional<JobRecord>> Store::job(std::int64_t number) {
  STOKER_LET(jobs, select_jobs("WHERE number = ?", {number}));
  return jobs.empty() ? std::optional<JobRecord>() : std::move(jobs.front());
}

Result<std::vector<JobRecord>> Store::jobs_in(JobState state, std::int64_t limit) {
  return select_jobs("WHERE state = ? AND +assignment IS NULL ORDER BY number LIMIT ?",
                     {name_of(state), limit});
}

Result<std::vector<JobRecord>> Store::recent_jobs(std::int64_t limit) {
  return select_jobs(
      "WHERE state IN (?, ?, ?) OR number IN (SELECT number FROM jobs ORDER BY number DESC LIMIT "
      "?) "
      "ORDER BY number",
      {name_of(JobState::pending), name_of(JobState::queued), name_of(JobState::running), limit});
}

Result<std::int64_t> Store::count(JobState state) {
  return database_.query_integer("SELECT count(*) FROM jobs WHERE state = ?", {name_of(state)});
}

Result<bool> Store::has_unfinished_jobs() {
  STOKER_LET(found, database_.query_integer("SELECT 1 FROM jobs WHERE state IN (?, ?, ?) LIMIT 1",
                                            {name_of(JobState::pending), name_of(JobState::queued),
                                             name_of(JobState::running)}));
  return found != 0;
}

Result<std::map<std::string, workflow::ClaimState>> Store::claims_of(std::int64_t run) {
  std::map<std::string, workflow::ClaimState> claims;
  STOKER_TRY(database_.query(
      "SELECT key, admitted, released, cancellation FROM claims WHERE run = ?", {run},
      [&](const sqlite::Row& row) {
        claims[row.text(0)] = {row.integer(1) != 0, row.integer(2) != 0, row.text(3)};
      }));
  return claims;
}

Result<std::vector<GroupMember>> Store::members_of(std::string_view group) {
  std::vector<GroupMember> members;
  STOKER_TRY(database_.query(
      "SELECT run, key, admitted, cancellation FROM claims WHERE group_name = ? AND NOT released "
      "ORDER BY number",
      {group}, [&](const sqlite::Row& row) {
        members.push_back({row.integer(0), row.text(1), {row.integer(2) != 0, false, row.text(3)}});
      }));
  return members;
}

Result<> Store::save_claim(std::string_view group, const GroupMember& member) {
  return database_.execute(
      "INSERT INTO claims (run, key, group_name, admitted, cancellation) "
      "VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (run, key) DO UPDATE SET admitted = ?4, "
      "cancellation = ?5",
      {member.run, member.key, group, std::int64_t{member.state.admitted ? 1 : 0},
       member.state.cancellation});
}

Result<std::string> Store::release_claim(std::int64_t run, std::string_view key) {
  std::string group;
  STOKER_TRY(database_.query(
      "UPDATE claims SET released = 1 WHERE run = ? AND key = ? RETURNING group_name", {run, key},
      [&](const sqlite::Row& row) { group = row.text(0); }));
  return group;
}

}  // namespace stoker::queue
