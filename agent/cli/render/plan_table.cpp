#include "agent/cli/render/plan_table.hpp"

#include "agent/cli/render/table.hpp"
#include "agent/workflow/planner.hpp"
#include "platform/system.hpp"

namespace stoker::cli {
namespace {

// Past the first stage, what the planner finds may be so only because no job has set an output.
std::string note_on(const workflow::Planner::Expected& expected) {
  const auto& job = expected.job;
  if (job.error) return "It can be planned only from the outputs of earlier jobs.";
  if (!job.verdict) return "";
  if (expected.stage > 1 && contains(job.instance.definition->condition.display(), "outputs"))
    return "Whether it runs depends on the outputs of earlier jobs.";
  return concat("Skipped. ", job.verdict->reason);
}

}  // namespace

std::string title_of(const workflow::Submission& submission) {
  const auto name = submission.github["workflow"].to_string();
  const auto& file = submission.files.front().reference;
  return printable(concat(Path(name) == Path(file) ? name : concat(name, " (", file, ")"), " on ",
                          submission.github["event_name"].to_string()));
}

Result<std::string> plan_table(const workflow::Submission& submission) {
  STOKER_LET(planner, workflow::Planner::create(submission, platform::system().os));
  std::vector<Strings> rows{{"STAGE", "JOB", "NAME"}};
  for (const auto& expected : planner.rehearse()) {
    rows.push_back({concat(expected.stage), expected.job.id, expected.job.instance.name});
    if (const auto note = note_on(expected); !note.empty()) rows.push_back({"", "", "  " + note});
  }
  return concat(title_of(submission), "\n", table_of(rows));
}

}  // namespace stoker::cli
