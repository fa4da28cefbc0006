#include "agent/cli/render/job_table.hpp"

#include "agent/cli/render/screen.hpp"
#include "agent/cli/render/table.hpp"
#include "agent/daemon/api/api_json.hpp"
#include "common/text/size.hpp"
#include "common/time.hpp"

namespace stoker::cli {
namespace {

template <class Record>
std::string time_taken(const Record& job) {
  const auto started = parse_timestamp(job.started_at);
  if (!started) return "-";
  const auto taken = parse_timestamp(job.completed_at).value_or(WallClock::now()) - *started;
  return rounded_time(std::chrono::ceil<Duration>(taken));
}

std::string status_cell(const history::JobRecord& job) {
  return std::string(job.result ? name_of(job.result->conclusion) : job.state_name());
}

std::string or_dash(const std::string& text) {
  return text.empty() ? "-" : text;
}

std::string paint_status(std::size_t column, std::string_view cell) {
  static const StringMap kColours{{"success", "32"}, {"failure", "1;31"}, {"cancelled", "33"},
                                  {"skipped", "2"},  {"running", "36"},   {"held", "1;35"}};
  const auto* colour = column <= 2 ? kColours.find(cell) : nullptr;
  return colour != nullptr ? painted(*colour, cell) : std::string(cell);
}

std::string jobs_in_rows(const std::vector<history::JobRecord>& jobs, bool explains_failures) {
  std::vector<Strings> rows{{"JOB", "RUN", "STATUS", "TIME", "NAME"}};
  for (const auto& job : jobs) {
    rows.push_back(
        {concat(job.number), concat(job.run), status_cell(job), time_taken(job), job.name});
    if (job.result && !job.result->reason.empty() &&
        (explains_failures || job.result->conclusion == Conclusion::skipped))
      rows.push_back({"", "", "", "", "  " + job.result->reason});
    if (job.result && job.result->passed_after_retry)
      rows.push_back({"", "", "", "", "  It passed after a retry."});
  }
  return table_of(rows, paint_status);
}

}  // namespace

std::string rounded_time(Duration time) {
  using namespace std::chrono;
  return format_duration(time < 1s ? time : round<seconds>(time));
}

std::string short_time(std::string_view timestamp) {
  return replace_all(timestamp.substr(0, std::string_view("2026-01-02T03:04").size()), "T", " ");
}

std::string short_sha(std::string_view sha) {
  constexpr std::size_t kDigits = 7;
  return std::string(sha.substr(0, kDigits));
}

std::string job_table(const std::vector<history::JobRecord>& jobs) {
  return jobs_in_rows(jobs, true);
}

std::string history_table(const std::vector<history::JobRecord>& jobs) {
  std::vector<Strings> rows{{"JOB", "RUN", "STATUS", "TIME", "QUEUED (UTC)", "REPOSITORY",
                             "WORKFLOW", "BRANCH", "COMMIT", "NAME"}};
  for (const auto& job : jobs) {
    const auto& details = job.details;
    rows.push_back({concat(job.number), concat(job.run), status_cell(job), time_taken(job),
                    short_time(job.queued_at), or_dash(details.repository),
                    or_dash(details.workflow), or_dash(details.branch),
                    or_dash(short_sha(details.sha)), job.name});
  }
  // Under the last column a reason would be off the screen.
  const auto table = table_of(rows, paint_status);
  std::string_view lines = table;
  auto text = concat(take_line(lines), "\n");
  for (const auto& job : jobs) {
    text += concat(take_line(lines), "\n");
    if (job.result && !job.result->reason.empty())
      text += concat("       ", printable(job.result->reason), "\n");
    if (job.result && job.result->passed_after_retry) text += "       It passed after a retry.\n";
  }
  return text;
}

std::string job_heading(const history::JobRecord& job) {
  const auto& details = job.details;
  std::vector<Strings> rows{{"Job", concat(job.number, " of run ", job.run, ", ", job.name)},
                            {"Status", status_cell(job)},
                            {"Repository", details.repository},
                            {"Workflow", details.workflow},
                            {"Branch", details.branch},
                            {"Commit", details.sha},
                            {"Event", details.event},
                            {"Actor", details.actor},
                            {"Slot", job.slot > 0 ? concat(job.slot) : ""},
                            {"Link", job.url}};
  std::erase_if(rows, [](const Strings& row) { return row.back().empty(); });
  return table_of(rows);
}

std::string step_table(const std::vector<journal::StepRecord>& steps) {
  std::vector<Strings> rows{{"STEP", "STATUS", "TIME", "CPU", "MEMORY", "NAME"}};
  for (const auto& step : steps) {
    const bool was_measured = step.usage.peak_memory > 0;
    rows.push_back({concat(step.number),
                    std::string(step.conclusion ? name_of(*step.conclusion) : "running"),
                    time_taken(step), was_measured ? format_duration(step.usage.cpu) : "-",
                    was_measured ? format_size(step.usage.peak_memory) : "-", step.name});
  }
  return table_of(rows, paint_status);
}

std::string closing_words(const std::vector<history::RunRecord>& runs) {
  std::vector<history::JobRecord> jobs;
  std::vector<diagnosis::Cause> causes;
  for (const auto& run : runs) {
    jobs.insert(jobs.end(), run.jobs.begin(), run.jobs.end());
    std::ranges::move(daemon::causes_in(run), std::back_inserter(causes));
  }
  auto text = concat("\n", jobs_in_rows(jobs, false), causes.empty() ? "" : "\n");
  for (const auto& line : describe(causes))
    text +=
        (line.empty() || line.starts_with(' ') ? printable(line) : painted("1;31", line)) + "\n";
  return text;
}

}  // namespace stoker::cli
