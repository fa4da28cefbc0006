#include "agent/daemon/lost_records.hpp"

#include "common/crypto/crypto.hpp"
#include "common/log.hpp"

namespace stoker::daemon {
namespace {

using history::JobState;

// The folders whose numbers the database has yet to give out.
Result<Strings> folders_ahead_of(history::Database& database, const Path& jobs_directory) {
  Strings ids;
  if (!platform::is_folder(jobs_directory)) return ids;
  STOKER_LET(last, database.last_job_number());
  STOKER_LET(entries, platform::list_directory(jobs_directory));
  for (const auto& entry : entries) {
    auto id = entry.filename().string();
    if (history::number_in_local_id(id).value_or(0) > last) ids.push_back(std::move(id));
  }
  return ids;
}

// They are then adopted like any other.
Result<> mark_begun_jobs(history::Database& database, const Tickets& tickets) {
  for (const auto state : {JobState::pending, JobState::queued}) {
    STOKER_LET(jobs, database.local_jobs_in(state));
    for (const auto& job : jobs) {
      if (const auto ticket = tickets.of(job.id()); ticket && !*ticket) continue;
      log::error(concat("queue.db had lost track of ", job.id(), ", which has begun already"));
      STOKER_TRY(database.start_job(job.number));
    }
  }
  return success();
}

}  // namespace

Task<Result<>> catch_up_with_journals(history::History& history, queue::LocalQueue& queue,
                                      const Path& jobs_directory, const Tickets& tickets) {
  auto& database = history.database();  // Nothing else uses it yet.
  STOKER_CO_LET(ahead, folders_ahead_of(database, jobs_directory));
  if (ahead.empty()) co_return mark_begun_jobs(database, tickets);

  // Those folders may be of any job that an unfinished run has yet to plan.
  STOKER_CO_TRY(database.requeue_running_jobs());
  STOKER_CO_TRY(
      co_await queue.cancel_queued("queue.db has lost its latest changes, so this job may have run "
                                   "already. It is not run again."));
  const auto suffix = concat(".old-", random_hex(3));
  for (const auto& id : ahead) {
    const auto aside = jobs_directory / (id + suffix);
    log::warn(concat("queue.db was lost or is out of date, and does not know ", id,
                     ". Moving that job's journal to ", aside.string()));
    STOKER_CO_TRY(platform::move_file(jobs_directory / id, aside));
    tickets.move_copy(id, id + suffix);
  }
  co_return success();
}

}  // namespace stoker::daemon
