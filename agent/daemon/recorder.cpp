#include "agent/daemon/recorder.hpp"

#include "agent/history/journals.hpp"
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
  const auto repository = github["repository"].to_string();
  running_[assignment.id] = repository;
  if (assignment.submitter != queue::Submitter::server) return;
  const history::JobRecord job{.job_id = github["job"].to_string(),
                               .name = assignment.job.name,
                               .assignment = assignment.id,
                               .origin = http::below(github["server_url"].to_string(), repository)};
  const auto run =
      concat(job.origin, " ", github["run_id"].to_string(), " ", github["run_attempt"].to_string());
  tasks_.spawn(keep(history_.note_begin(job, run)));
}

void Recorder::ended(const queue::Assignment& assignment, const JobResult& result) {
  if (const auto entry = running_.extract(assignment.id))
    metrics_.count(entry.mapped(), result.conclusion,
                   age_of(journal::JobFolder(jobs_directory() / assignment.id)));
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
  const auto jobs = co_await history_.recent_jobs(0);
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
