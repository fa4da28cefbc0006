#pragma once

#include "agent/cli/choice/workflow_sources.hpp"

namespace stoker::cli {

// Refuses a --skip or --use that names nothing, since a misspelt one would run what it was meant to
// keep from running. It looks into composite actions as far as it must, and only warns if one of
// those cannot be read before the run.
Result<> check_steps_and_actions(const Arguments& arguments,
                                 const std::vector<workflow::Submission>& due,
                                 const std::vector<workflow::Submission>& passed_over,
                                 WorkflowSources& sources);

}  // namespace stoker::cli
