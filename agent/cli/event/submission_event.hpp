#pragma once

#include "agent/cli/event/predictor.hpp"
#include "agent/workflow/submission.hpp"

namespace stoker::cli {

// Enough to tell whether the event starts the workflow, and what its jobs are called. Gives the
// changed files, if they are known and a filter asks.
Result<std::optional<Strings>> add_event(workflow::Submission& submission,
                                         const workflow::Workflow& root, const LocalEvent& event,
                                         Predictor& predictor);

// For one that is to run, once it has all that it calls: adds the snapshot, and says which secrets
// and variables it lacks. Of `event`, only the payload and the server count.
Result<> complete_submission(workflow::Submission& submission, LocalEvent event,
                             Predictor& predictor);

}  // namespace stoker::cli
