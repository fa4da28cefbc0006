#include "agent/history/schema.hpp"

#include <array>

#include "agent/history/backfill.hpp"
#include "common/text/text.hpp"

namespace stoker::history {
namespace {

// A submission that was acknowledged survives a power cut, and deleted secrets are overwritten.
constexpr const char* kOptions =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;";

// AUTOINCREMENT, because a job's number names its folder and must never come again. A claim stays
// until its run ends, because the plan depends on how it fared.
constexpr const char* kTables = R"(
  CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    submission TEXT,
    conclusion TEXT,
    key TEXT);
  CREATE UNIQUE INDEX runs_by_key ON runs (key);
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
    assignment TEXT,
    origin TEXT,
    UNIQUE (run, key));
  CREATE INDEX jobs_by_state ON jobs (state, number);
  CREATE UNIQUE INDEX jobs_by_assignment ON jobs (assignment);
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

constexpr const char* kDetailColumns = R"(
  ALTER TABLE runs ADD variant INTEGER;
  ALTER TABLE jobs ADD conclusion TEXT;
  ALTER TABLE jobs ADD repository TEXT COLLATE NOCASE;
  ALTER TABLE jobs ADD workflow TEXT;
  ALTER TABLE jobs ADD branch TEXT;
  ALTER TABLE jobs ADD sha TEXT;
  ALTER TABLE jobs ADD event TEXT;
  ALTER TABLE jobs ADD actor TEXT;
  ALTER TABLE jobs ADD slot INTEGER;
  ALTER TABLE jobs ADD url TEXT;
  ALTER TABLE jobs ADD steps TEXT;
  UPDATE jobs SET conclusion = coalesce(iif(json_valid(result), json_extract(result, '$.conclusion'),
                                            NULL), 'failure')
    WHERE state = 'completed';
)";

// search.hpp says what they are for.
constexpr const char* kSearchIndexes = R"(
  CREATE INDEX jobs_to_filter ON jobs (number, conclusion, queued_at, repository, workflow, branch);
  CREATE INDEX jobs_by_branch ON jobs (repository, workflow, branch);
  CREATE INDEX jobs_that_passed ON jobs (repository, workflow, name) WHERE conclusion = 'success';
)";

constexpr std::int64_t kFirstReleasedFormat = 3;

// The same columns. Every "stoker run" pays for each statement here, so it has only the indexes
// that the queue would otherwise be slow without in a large run.
constexpr const char* kTablesInMemory = R"(
  BEGIN;
  CREATE TABLE runs (number INTEGER PRIMARY KEY, submission, conclusion, key, variant);
  CREATE TABLE jobs (number INTEGER PRIMARY KEY, run, key, job_id, name, state, result, queued_at,
    started_at, completed_at, assignment, origin, conclusion, repository, workflow, branch, sha,
    event, actor, slot, url, steps, UNIQUE (state, number));
  CREATE TABLE claims (number INTEGER PRIMARY KEY, run, key, group_name, admitted, released,
    cancellation, UNIQUE (run, key), UNIQUE (group_name, number));
  COMMIT;
)";

Result<std::int64_t> format_of(sqlite::Database& database, std::string_view path) {
  STOKER_LET(format, database.query_integer("PRAGMA user_version"));
  if (format <= 0 || format >= kFirstReleasedFormat) return format;
  return machine_error(
      concat(path, " is in format ", format, ", from before stoker's first release"),
      "Move it away to begin with an empty queue and history. The jobs' logs are kept.");
}

Result<> run_missing_steps(sqlite::Database& database, const char* options) {
  const auto details = concat(kDetailColumns, kSearchIndexes);
  const std::array formats{"", "", kTables, details.c_str()};
  return database.bring_up_to_date(options, formats);
}

// The step to format 4, with what SQL alone cannot fill in. That is quicker before the indexes.
Result<> upgrade_first_release(sqlite::Database& database, std::string_view path) {
  return database.transaction([&]() -> Result<> {
    STOKER_TRY(database.run_script(kDetailColumns));
    STOKER_TRY(backfill_details(database, Path(path).parent_path()));
    STOKER_TRY(database.run_script(kSearchIndexes));
    return database.run_script("PRAGMA user_version = 4");
  });
}

// The file is left to the first release, in case its user goes back to that.
Result<sqlite::Database> upgraded_copy_of(std::string_view path) {
  STOKER_LET(copy, sqlite::Database::open(sqlite::Database::kInMemory));
  STOKER_TRY(copy.run_script(kTables));
  STOKER_TRY(copy.execute("ATTACH ? AS released", {path}));
  STOKER_TRY(copy.run_script(
      "BEGIN; INSERT INTO main.runs SELECT * FROM released.runs; "
      "INSERT INTO main.jobs SELECT * FROM released.jobs; COMMIT; DETACH released;"));
  STOKER_TRY(upgrade_first_release(copy, path));
  return std::move(copy);
}

}  // namespace

Result<sqlite::Database> open_current(std::string_view path) {
  STOKER_LET(database, sqlite::Database::open(path));
  STOKER_LET(format, format_of(database, path));
  if (format == kFirstReleasedFormat) {
    STOKER_TRY(database.run_script(kOptions));
    STOKER_TRY(upgrade_first_release(database, path));
  }
  STOKER_TRY(run_missing_steps(database, kOptions));
  return std::move(database);
}

Result<sqlite::Database> open_unchanged(std::string_view path) {
  STOKER_LET(database, sqlite::Database::open(path));
  STOKER_LET(format, format_of(database, path));
  if (format == 0) return open_current(sqlite::Database::kInMemory);
  if (format == kFirstReleasedFormat) return upgraded_copy_of(path);
  // It has no step to take, and refuses a newer format.
  STOKER_TRY(run_missing_steps(database, "PRAGMA query_only = ON"));
  return std::move(database);
}

Result<sqlite::Database> open_in_memory() {
  STOKER_LET(database, sqlite::Database::open(sqlite::Database::kInMemory));
  STOKER_TRY(database.run_script(kTablesInMemory));
  return std::move(database);
}

}  // namespace stoker::history
