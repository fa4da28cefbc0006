#include "agent/history/search.hpp"

#include <algorithm>
#include <unordered_map>

#include "agent/history/database.hpp"
#include "agent/history/step_times.hpp"
#include "agent/job/encoding.hpp"

namespace stoker::history {
namespace {

constexpr std::string_view kPassesFilter =
    "(?1 = '' OR repository = ?1) AND (?2 = '' OR workflow = ?2) AND (?3 = '' OR branch = ?3) AND "
    "(?4 = '' OR conclusion = ?4) AND queued_at >= ?5";

std::int64_t or_highest(std::int64_t number) {
  return number > 0 ? number : INT64_MAX;
}

TimedJob timed_job_in(const sqlite::Row& row) {
  JobResult result{.conclusion = conclusion_named(row.text(10))};
  if (const auto text = row.text(11); !text.empty()) {
    if (auto stored = decode_job_result(text)) result = std::move(*stored);
    result.outputs = {};
  }
  return {{.number = row.integer(0),
           .run = row.integer(1),
           .name = row.text(2),
           .state = JobState::completed,
           .result = std::move(result),
           .queued_at = row.text(3),
           .started_at = row.text(4),
           .completed_at = row.text(5),
           .assignment = row.text(6),
           .details = {.repository = row.text(7), .workflow = row.text(8), .sha = row.text(9)}},
          decode_step_times(row.text(12)),
          row.integer(13)};
}

class ValueCounter {
 public:
  void add(const std::string& name, std::int64_t jobs, std::int64_t latest) {
    if (name.empty()) return;
    auto& use = uses_[name];
    use = {std::max(use.latest, latest), use.jobs + jobs};
  }

  [[nodiscard]] std::vector<FilterValue> latest(std::int64_t limit) const {
    std::vector<const Uses::value_type*> order;
    for (const auto& entry : uses_) order.push_back(&entry);
    const auto end = order.begin() + std::min<std::int64_t>(limit, std::ssize(order));
    std::partial_sort(order.begin(), end, order.end(), [](const auto* a, const auto* b) {
      return a->second.latest > b->second.latest;
    });
    std::vector<FilterValue> values;
    for (auto entry = order.begin(); entry != end; ++entry)
      values.push_back({(*entry)->first, (*entry)->second.jobs});
    return values;
  }

 private:
  struct Use {
    std::int64_t latest = 0;
    std::int64_t jobs = 0;
  };
  using Uses = std::unordered_map<std::string, Use>;

  Uses uses_;
};

}  // namespace

std::string latest_jobs_statement(std::string_view condition) {
  return concat("SELECT number FROM jobs INDEXED BY jobs_to_filter WHERE number < ?6 AND ",
                kPassesFilter, " AND ", condition, " ORDER BY number DESC LIMIT ?7");
}

Result<std::vector<JobRecord>> Database::find_jobs(const JobFilter& filter) {
  const auto unfinished = concat(
      " UNION ALL SELECT number FROM jobs WHERE state IN ('pending', 'queued', 'running') AND ",
      kPassesFilter);
  return list_jobs(concat("WHERE number IN (SELECT number FROM (", latest_jobs_statement(), ")",
                          filter.before == 0 ? unfinished : "", ")"),
                   {filter.repository, filter.workflow, filter.branch, filter.conclusion,
                    filter.since, or_highest(filter.before), filter.limit},
                   Outputs::some);
}

Result<std::vector<TimedJob>> Database::timed_jobs(const JobFilter& filter) {
  std::vector<TimedJob> jobs;
  STOKER_TRY(database_.query(
      concat("SELECT number, run, name, queued_at, started_at, completed_at, assignment, "
             "repository, workflow, sha, conclusion, iif(conclusion = 'failure', result, NULL), "
             "steps, (SELECT variant FROM runs WHERE runs.number = jobs.run) "
             "FROM jobs WHERE number IN (",
             latest_jobs_statement("conclusion != 'skipped'"), ") ORDER BY number"),
      {filter.repository, filter.workflow, filter.branch, filter.conclusion, filter.since,
       or_highest(filter.before), filter.limit},
      [&](const sqlite::Row& row) { jobs.push_back(timed_job_in(row)); }));
  return jobs;
}

Result<FilterValues> Database::filter_values(const JobFilter& filter) {
  ValueCounter repositories;
  ValueCounter workflows;
  ValueCounter branches;
  STOKER_TRY(database_.query(kFilterValuesStatement, {}, [&](const sqlite::Row& row) {
    const auto repository = row.text(0);
    repositories.add(repository, row.integer(3), row.integer(4));
    if (!filter.repository.empty() && !equals_ignoring_case(repository, filter.repository)) return;
    const auto workflow = row.text(1);
    workflows.add(workflow, row.integer(3), row.integer(4));
    if (filter.workflow.empty() || workflow == filter.workflow)
      branches.add(row.text(2), row.integer(3), row.integer(4));
  }));
  return FilterValues{repositories.latest(filter.limit), workflows.latest(filter.limit),
                      branches.latest(filter.limit)};
}

Result<std::optional<JobRecord>> Database::last_success(const JobRecord& job) {
  STOKER_LET(number, database_.query_integer(kLastSuccessStatement,
                                             {job.details.repository, job.details.workflow,
                                              job.name, or_highest(job.number)}));
  return this->job(number);
}

}  // namespace stoker::history
