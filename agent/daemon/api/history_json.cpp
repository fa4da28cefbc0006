#include "agent/daemon/api/history_json.hpp"

#include "agent/job/json_fields.hpp"
#include "agent/journal/reader.hpp"

namespace stoker::history {
STOKER_JSON_FIELDS(FilterValue, name, jobs)
STOKER_JSON_FIELDS(FilterValues, repositories, workflows, branches)
STOKER_JSON_FIELDS(Spread, median, p90, max)
STOKER_JSON_FIELDS(Tally, count, success, failure, cancelled, failure_rate, waited_ms, taken_ms)
STOKER_JSON_FIELDS(Point, job, at, conclusion, waited_ms, taken_ms)
STOKER_JSON_FIELDS(Period, start, tally)
STOKER_JSON_FIELDS(JobStats, repository, workflow, name, tally, recent)
STOKER_JSON_FIELDS(StepStats, repository, workflow, job, name, count, taken_ms, trend, recent)
STOKER_JSON_FIELDS(RecurringCause, what, step, count, runs, first_at, last_at, jobs)
STOKER_JSON_FIELDS(FlakyCommit, sha, failed, passed)
STOKER_JSON_FIELDS(FlakyJob, repository, workflow, name, count, commits)
STOKER_JSON_FIELDS(Stats, from, to, is_cut, total, period_seconds, periods, jobs, steps, causes,
                   flaky)
}  // namespace stoker::history

namespace stoker::daemon {

Json describe(const history::FilterValues& values) {
  return values;
}

Json describe(const history::Stats& stats) {
  return stats;
}

Json describe_current_step(const Path& job_folder) {
  Json current;
  const auto transcript = journal::read_transcript(journal::JobFolder(job_folder));
  if (!transcript) return current;
  for (const auto& step : transcript->steps) {
    if (step.conclusion) continue;
    current = {{"number", step.number}, {"name", step.name}, {"started_at", step.started_at}};
  }
  return current;
}

Result<history::Stats> read_stats(std::string_view json) {
  return decode_json<history::Stats>(json);
}

}  // namespace stoker::daemon
