#include "agent/daemon/recorder.hpp"

#include "agent/history/journals.hpp"
#include "agent/journal/last_success.hpp"
#include "agent/journal/reader.hpp"
#include "agent/settings/runner_folder.hpp"
#include "common/http/url.hpp"
#include "common/log.hpp"

namespace stoker::daemon {
namespace {

Task<> keep(Task<Result<>> entry) {
  const auto kept = co_await std::move(entry);
  if (!kept) log::warn(kept.error().during("Cannot keep the list of jobs").one_line());
}

// By its log, since it may have begun under an earlier daemon.
Duration age_of(const journal::JobFolder& job) {
  journal::Reader reader(job.log());
  const auto lines = reader.next();
  const auto start =
      lines ? parse_timestamp(lines->substr(0, TimestampFormatter::kLength)) : std::nullopt;
  return start ? std::chrono::round<Duration>(WallClock::now() - *start) : Duration();
}

}  // namespace

Path Recorder::jobs_directory() const {
  return settings::RunnerFolder(settings_.directory).jobs();
}

void Recorder::began(const queue::Assignment& assignment) {
  const auto& github = assignment.job.contexts["github"];
  auto& job = running_[assignment.id];
  job = {.job_id = github["job"].to_string(),
         .name = assignment.job.name,
         .details = history::details_in(github),
         .url = assignment.url};
  if (assignment.submitter != queue::Submitter::server) return;
  job.assignment = assignment.id;
  job.origin = http::below(github["server_url"].to_string(), github["repository"].to_string());
  const auto run =
      concat(job.origin, " ", github["run_id"].to_string(), " ", github["run_attempt"].to_string());
  tasks_.spawn(keep(history_.note_begin(job, run)));
}

Task<> Recorder::prepare(const std::string& id, int slot) {
  co_await link_last_success(id);
  tasks_.spawn(keep(history_.note_slot(id, slot)));
}

// A link costs the same for any size, and keeps the log if it is pruned meanwhile. A job runs
// just as well without.
Task<> Recorder::link_last_success(const std::string& id) {
  const auto job = running_.at(id);
  const auto passed = co_await history_.last_success(job);
  if (!passed || !*passed) co_return;
  const journal::JobFolder earlier(jobs_directory() / (*passed)->id());
  const journal::JobFolder folder(jobs_directory() / id);
  if (!platform::make_private_directory(folder.path())) co_return;
  std::error_code ignored;
  std::filesystem::create_hard_link(earlier.log(), journal::last_success_log(folder), ignored);
}

void Recorder::ended(const queue::Assignment& assignment, const JobResult& result) {
  if (const auto entry = running_.extract(assignment.id)) {
    const journal::JobFolder folder(jobs_directory() / assignment.id);
    metrics_.count(entry.mapped().details.repository, result.conclusion, age_of(folder));
    tasks_.spawn(keep(history_.note_steps(assignment.id, folder.path())));
  }
  if (assignment.submitter != queue::Submitter::owner)
    tasks_.spawn(keep(history_.note_end(assignment.id, result)));
  prune_if_due();
}

void Recorder::prune_if_due() {
  if (Clock::now() < next_pruning_) return;
  next_pruning_ = after(std::chrono::hours(1));
  tasks_.spawn(keep(prune()));
}

Task<Result<>> Recorder::prune() {
  const auto retention = settings_.history.retention;
  if (retention > Duration())
    STOKER_CO_TRY(co_await history_.prune(std::max(retention, history::kShortestRetention)));
  Strings running;
  for (const auto& [id, job] : running_) running.push_back(id);
  const auto jobs = jobs_directory();
  STOKER_CO_LET(count, co_await off_loop([&] {
                  return history::prune_journals(jobs, retention, settings_.history.size, running);
                }));
  if (count > 0) log::info(concat("Removed the logs of ", count, " old job(s)"));
  co_return success();
}

Task<> Recorder::close_forgotten(const Supervisor& supervisor) {
  const auto jobs = co_await history_.running_jobs();
  if (!jobs) co_return;
  for (const auto& job : *jobs) {
    if (job.is_local() || supervisor.find(job.assignment)) continue;
    const journal::JobFolder folder(jobs_directory() / job.assignment);
    const auto transcript = co_await off_loop([&] { return journal::read_transcript(folder); });
    if (supervisor.find(job.assignment)) continue;
    JobResult result{.reason = "The job was gone when the daemon started again."};
    if (transcript && transcript->result) result = *transcript->result;
    tasks_.spawn(keep(history_.note_end(job.assignment, result)));
  }
  prune_if_due();
}

}  // namespace stoker::daemon
