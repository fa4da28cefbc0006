#include "agent/cli/choice/job_names.hpp"

#include <algorithm>

#include "agent/cli/render/table.hpp"
#include "common/text/suggestion.hpp"
#include "platform/system.hpp"

namespace stoker::cli {
namespace {

using workflow::ChosenJob;
using workflow::ChosenJobs;
using workflow::WorkflowSet;

// Chooses nothing, but has the workflow that the job calls loaded.
ChosenJob inside_of(std::string_view id) {
  return {concat(id, "/"), ""};
}

Result<bool> has_id(std::string_view id, const workflow::WorkflowFile& root,
                    const WorkflowSet::Loader& loader) {
  STOKER_LET(set, WorkflowSet::load(root, loader, {{std::string(id), ""}}));
  const auto* member = &set.root();
  for (const auto part : split(id, '/')) {
    if (member == nullptr) return false;
    const auto& jobs = member->workflow.jobs;
    const auto job = std::ranges::find(jobs, part, &workflow::JobDefinition::id);
    if (job == jobs.end()) return false;
    member = job->called() ? set.called_by(*member, *job) : nullptr;
  }
  return true;
}

// `calls` gets those that the name leads into.
ChosenJobs jobs_with_name(const std::string& name,
                          const std::vector<workflow::Planner::Expected>& shown,
                          ChosenJobs& calls) {
  ChosenJobs exact;
  ChosenJobs loose;
  for (const auto& expected : shown) {
    const auto& job = expected.job;
    const auto& own = job.instance.name;
    if (own == name) exact.push_back({job.id, name});
    // All rows of a matrix, or one of a matrix that is not known yet.
    if (own.starts_with(name + " (")) loose.push_back({job.id, own});
    if (job.error && !job.instance.definition->called() && name.starts_with(own + " ("))
      loose.push_back({job.id, name});
    if (job.instance.definition->called() && name.starts_with(own + " / ") &&
        std::ranges::count(calls, inside_of(job.id)) == 0)
      calls.push_back(inside_of(job.id));
  }
  auto jobs = exact.empty() ? loose : exact;
  // With all its rows chosen, it is as if its id had been given.
  const auto chosen = jobs;
  for (auto& job : jobs) {
    const auto is_left_out = [&](const workflow::Planner::Expected& one) {
      return one.job.id == job.id &&
             std::ranges::count(chosen, ChosenJob{job.id, one.job.instance.name}) == 0;
    };
    if (std::ranges::none_of(shown, is_left_out)) job.name.clear();
  }
  return jobs;
}

// Names come from expressions, so it takes a rehearsal for each level of calls.
Result<ChosenJobs> find_by_name(const std::string& name, workflow::Submission submission,
                                const WorkflowSet::Loader& loader) {
  for (ChosenJobs calls;;) {
    // Such as for want of an input. That matters only if this is the workflow that is meant.
    const auto planner = planner_for_looking(submission);
    if (!planner) return ChosenJobs();
    const auto before = calls.size();
    auto jobs = jobs_with_name(name, planner->rehearse(), calls);
    if (!jobs.empty() || calls.size() == before) return jobs;
    STOKER_LET(set, WorkflowSet::load(submission.files.front(), loader, calls));
    submission.files = set.files();
  }
}

}  // namespace

Result<workflow::Planner> planner_for_looking(workflow::Submission submission) {
  if (submission.choice.jobs.empty()) {
    const auto& root = submission.files.front();
    STOKER_LET(read, workflow::read_workflow(root.text, root.reference, root.dialect));
    for (const auto& job : read.jobs) submission.choice.jobs.push_back({job.id, ""});
  }
  return workflow::Planner::resume(std::move(submission), platform::system().os);
}

Result<ChosenJobs> jobs_named(const Strings& terms, const workflow::Submission& submission,
                              const WorkflowSet::Loader& loader, std::set<std::string>& found) {
  ChosenJobs chosen;
  for (const auto& term : terms) {
    STOKER_LET(is_id, has_id(term, submission.files.front(), loader));
    const ChosenJobs by_id{{term, ""}};
    STOKER_LET(jobs, is_id ? Result<ChosenJobs>(by_id) : find_by_name(term, submission, loader));
    if (!jobs.empty()) found.insert(term);
    chosen.insert(chosen.end(), jobs.begin(), jobs.end());
  }
  return chosen;
}

void list_jobs(const workflow::Submission& submission, const WorkflowSet::Loader& loader,
               Strings& known) {
  auto whole = submission;
  whole.choice = {};
  if (const auto set = WorkflowSet::load(whole.files.front(), loader)) {
    whole.files = set->files();
    for (const auto& job : set->root().workflow.jobs) known.push_back(job.id);
  }
  const auto planner = planner_for_looking(std::move(whole));
  if (!planner) return;
  for (const auto& expected : planner->rehearse())
    known.insert(known.end(), {expected.job.id, expected.job.instance.name});
}

std::string what_there_is(std::string_view name, const Strings& known) {
  constexpr std::size_t kMostShown = 60;
  Strings shown;
  std::set<std::string_view> seen;
  for (const auto& one : known) {
    if (seen.insert(one).second && shown.size() < kMostShown)
      shown.push_back(concat('"', printable(one), '"'));
  }
  if (shown.empty()) return "There is none.";
  const auto* meant = likely_meaning(name, known);
  return concat(
      meant != nullptr ? concat("Did you mean \"", printable(*meant), "\"? ") : "",
      shown.size() == 1 ? "There is only " : "There are ", join(shown, ", "),
      seen.size() > shown.size() ? concat(" and ", seen.size() - shown.size(), " more.") : ".");
}

}  // namespace stoker::cli
