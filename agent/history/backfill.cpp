#include "agent/history/backfill.hpp"

#include <map>

#include "agent/history/step_times.hpp"
#include "agent/job/json_fields.hpp"
#include "agent/journal/job_folder.hpp"
#include "agent/settings/runner_folder.hpp"
#include "platform/secrets.hpp"

namespace stoker::history {
namespace {

// So that a long history does not hold up the daemon's start.
constexpr std::int64_t kMostJournalsRead = 1000;

// The key of a server's run is "ORIGIN RUN_ID ATTEMPT", and an origin ends in "OWNER/NAME". Only
// GitHub is sure to have a run's page under its id.
Result<> backfill_from_run_keys(sqlite::Database& database) {
  std::map<std::int64_t, std::string> keys;
  STOKER_TRY(database.query(
      "SELECT number, key FROM runs WHERE number IN (SELECT run FROM jobs WHERE origin != '')", {},
      [&](const sqlite::Row& row) { keys[row.integer(0)] = row.text(1); }));
  for (const auto& [run, key] : keys) {
    const auto words = split(key, ' ');
    if (words.size() < 2) continue;
    const auto segments = split(words[0], '/');
    if (segments.size() < 2) continue;
    STOKER_TRY(database.execute(
        "UPDATE jobs SET repository = ?, url = iif(assignment LIKE 'github-%', ?, NULL) "
        "WHERE run = ?",
        {concat(segments[segments.size() - 2], "/", segments.back()),
         concat(words[0], "/actions/runs/", words[1]), run}));
  }
  return success();
}

Result<JobDetails> details_in_submission(std::string_view sealed) {
  STOKER_LET(text, platform::unseal_secret(sealed));
  STOKER_LET(json, parse_json(text));
  if (!json.contains("github")) return JobDetails();
  STOKER_LET(github, convert_json<Value>(json["github"]));
  return details_in(github);
}

// A run of the embedded queue has one until it ends.
Result<> backfill_from_submissions(sqlite::Database& database) {
  std::map<std::int64_t, JobDetails> runs;
  STOKER_TRY(database.query("SELECT number, submission FROM runs WHERE submission IS NOT NULL", {},
                            [&](const sqlite::Row& row) {
                              if (auto details = details_in_submission(row.text(1)))
                                runs[row.integer(0)] = std::move(*details);
                            }));
  for (const auto& [run, details] : runs) {
    STOKER_TRY(database.execute(
        "UPDATE jobs SET (repository, workflow, branch, sha, event, actor) = (?, ?, ?, ?, ?, ?) "
        "WHERE run = ?",
        {details.repository, details.workflow, details.branch, details.sha, details.event,
         details.actor, run}));
  }
  return success();
}

Result<> backfill_from_journals(sqlite::Database& database, const Path& jobs_directory) {
  std::vector<JobRecord> jobs;
  STOKER_TRY(database.query(
      "SELECT number, assignment FROM jobs WHERE started_at IS NOT NULL ORDER BY number DESC "
      "LIMIT ?",
      {kMostJournalsRead}, [&](const sqlite::Row& row) {
        jobs.push_back({.number = row.integer(0), .assignment = row.text(1)});
      }));
  for (const auto& job : jobs) {
    const journal::JobFolder folder(jobs_directory / job.id());
    const auto ticket = folder.ticket();
    if (!ticket || !*ticket) continue;
    STOKER_TRY(database.execute("UPDATE jobs SET slot = ?, steps = ? WHERE number = ?",
                                {std::int64_t{(*ticket)->slot},
                                 encode_step_times(step_times_in(folder.path())), job.number}));
  }
  return success();
}

}  // namespace

Result<> backfill_details(sqlite::Database& database, const Path& runner_folder) {
  STOKER_TRY(backfill_from_run_keys(database));
  STOKER_TRY(backfill_from_submissions(database));
  return backfill_from_journals(database, settings::RunnerFolder(runner_folder).jobs());
}

}  // namespace stoker::history
