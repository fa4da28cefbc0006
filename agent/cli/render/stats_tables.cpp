#include "agent/cli/render/stats_tables.hpp"

#include <algorithm>
#include <cmath>

#include "agent/cli/render/job_table.hpp"
#include "agent/cli/render/screen.hpp"
#include "agent/cli/render/table.hpp"

namespace stoker::cli {
namespace {

constexpr std::size_t kMostRowsInSection = 20;

// A failure among many jobs is not rounded away, and neither is a success.
std::string rate_cell(std::optional<double> rate) {
  if (!rate) return "-";
  if (*rate > 0 && *rate < 0.005) return "<1%";
  if (*rate < 1 && *rate >= 0.995) return ">99%";
  return concat(std::lround(*rate * 100), "%");
}

std::string trend_cell(std::optional<double> trend) {
  if (!trend) return "-";
  const auto percent = std::lround(*trend * 100);
  return concat(percent > 0 ? "+" : "", percent, "%");
}

std::string spread_cell(const std::optional<history::Spread>& spread) {
  if (!spread) return "-";
  return concat(rounded_time(Duration(spread->median)), " / ", rounded_time(Duration(spread->p90)));
}

template <class Item>
std::string place_cell(const Item& item, const std::string& job) {
  Strings parts{item.repository, item.workflow, job};
  std::erase(parts, "");
  return join(parts, " > ");
}

template <class Item, class Cells>
std::string section_of(std::string_view title, Strings heading, const std::vector<Item>& items,
                       Cells cells) {
  if (items.empty()) return "";
  std::vector<Strings> rows{std::move(heading)};
  const auto shown = std::min(items.size(), kMostRowsInSection);
  for (std::size_t i = 0; i < shown; ++i) rows.push_back(cells(items[i]));
  return concat("\n", painted("1", title), "\n", table_of(rows),
                shown < items.size() ? "There are more. Narrow the filter, or use --json.\n" : "");
}

Strings job_cells(const history::JobStats& job) {
  const auto& tally = job.tally;
  return {concat(tally.count),          concat(tally.failure),       rate_cell(tally.failure_rate),
          spread_cell(tally.waited_ms), spread_cell(tally.taken_ms), place_cell(job, job.name)};
}

Strings step_cells(const history::StepStats& step) {
  return {concat(step.count), spread_cell(step.taken_ms), trend_cell(step.trend),
          concat(place_cell(step, step.job), " > ", step.name)};
}

Strings cause_cells(const history::RecurringCause& cause) {
  return {concat(cause.runs), concat(cause.count),
          cause.jobs.empty() ? "-" : concat(cause.jobs.back()),
          concat(cause.step, cause.step.empty() ? "" : ": ", trim(cause.what))};
}

Strings flaky_cells(const history::FlakyJob& job) {
  const auto last = job.commits.empty() ? history::FlakyCommit() : job.commits.back();
  return {concat(job.count), short_sha(last.sha), concat(last.failed), concat(last.passed),
          place_cell(job, job.name)};
}

}  // namespace

std::string stats_tables(const history::Stats& stats) {
  const auto& total = stats.total;
  if (total.count == 0) return "No such job has ended.\n";
  return concat(
      total.count, " job(s) from ", short_time(stats.from.value_or("")), " to ",
      short_time(stats.to.value_or("")), " UTC",
      stats.is_cut ? ". A higher --limit takes in any older ones." : "", "\n", total.success,
      " succeeded, ", total.failure, " failed (", rate_cell(total.failure_rate), "), ",
      total.cancelled, " cancelled. Times are the median / the 90th percentile.\n",
      section_of("Jobs", {"RUNS", "FAILED", "RATE", "WAITED", "TOOK", "JOB"}, stats.jobs,
                 job_cells),
      section_of("Slowest steps", {"RUNS", "TOOK", "TREND", "STEP"}, stats.steps, step_cells),
      section_of("Causes that recur", {"RUNS", "JOBS", "LATEST", "CAUSE"}, stats.causes,
                 cause_cells),
      section_of("Flaky jobs", {"COMMITS", "LATEST", "FAILED IN", "PASSED IN", "JOB"}, stats.flaky,
                 flaky_cells));
}

}  // namespace stoker::cli
