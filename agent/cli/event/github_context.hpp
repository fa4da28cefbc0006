#pragma once

#include "agent/cli/event/prediction.hpp"
#include "agent/workflow/workflow.hpp"

namespace stoker::cli {

// The `github` context, but for what the queue and the worker add.
Value github_context(const fetch::Project& project, const workflow::Workflow& workflow,
                     const LocalEvent& event, const Prediction& prediction);

}  // namespace stoker::cli
