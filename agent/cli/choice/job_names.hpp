#pragma once

#include <set>

#include "agent/workflow/planner.hpp"
#include "agent/workflow/workflow_set.hpp"

// From what --list shows to the jobs that it stands for.
namespace stoker::cli {

// A term is an id or a name. Those that name a job of this workflow are added to `found`. `loader`
// is asked only for workflows that a term leads into.
Result<workflow::ChosenJobs> jobs_named(const Strings& terms,
                                        const workflow::Submission& submission,
                                        const workflow::WorkflowSet::Loader& loader,
                                        std::set<std::string>& found);
// Adds their ids and names, as far as they can be known.
void list_jobs(const workflow::Submission& submission, const workflow::WorkflowSet::Loader& loader,
               Strings& known);

// For rehearsing a submission that may lack some of what it calls. Each such call is one job.
Result<workflow::Planner> planner_for_looking(workflow::Submission submission);

// Advice for a name that is not among `known`. It always lists them.
std::string what_there_is(std::string_view name, const Strings& known);

}  // namespace stoker::cli
