#pragma once

#include "agent/cli/choice/workflow_sources.hpp"

// Which jobs, rows and steps of the workflows run, and with what in place of their own actions.
namespace stoker::cli {

// By the resolved path of their workflow.
using JobsByFile = std::map<std::string, workflow::ChosenJobs>;

std::vector<Option> choice_options();

// Each of these has only its first file so far.
struct Candidates {
  std::vector<workflow::Submission> due;
  // Their filters leave them out this time. It is no mistake to name a job or step of theirs.
  std::vector<workflow::Submission> passed_over;
};

// Gives those that have a chosen job, with all that those jobs call. A name that matches nothing is
// an error that says what there is. `again`, if it has any, stands in place of --job.
Result<std::vector<workflow::Submission>> choose(const Arguments& arguments, Candidates candidates,
                                                 const JobsByFile& again, WorkflowSources& sources);

}  // namespace stoker::cli
