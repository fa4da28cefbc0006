#pragma once

#include <optional>

#include "agent/cli/command.hpp"
#include "agent/workflow/submission.hpp"

namespace stoker {
class EventLoop;
}  // namespace stoker

// What `run` and `submit` share: from their arguments to a submission.
namespace stoker::cli {

std::vector<Option> submission_options();

// For the workflow that is named, or else for each of the project's that the event triggers. It
// reads all that they call, fetching what is in other repositories.
using Submissions = std::vector<workflow::Submission>;
Result<Submissions> submissions_of(const Arguments& arguments, EventLoop& loop);

// Where "./" points for a workflow's calls: the folder that holds its .github, if it is in one.
Path root_for_calls(const Path& file, const Path& project_root);
Result<std::optional<workflow::WorkflowFile>> read_called_workflow(const Path& root,
                                                                   const std::string& reference);

}  // namespace stoker::cli
