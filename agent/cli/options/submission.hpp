#pragma once

#include "agent/cli/choice/choose.hpp"

namespace stoker {
class EventLoop;
}  // namespace stoker

// What `run` and `submit` share: from their arguments to a submission.
namespace stoker::cli {

std::vector<Option> submission_options();

// For the workflow that is named, or else for each of the project's that the event triggers. It
// reads all that the chosen jobs call, fetching what is in other repositories.
using Submissions = std::vector<workflow::Submission>;
Result<Submissions> submissions_of(const Arguments& given, EventLoop& loop,
                                   const JobsByFile& again = {}, bool is_for_daemon = false);

}  // namespace stoker::cli
