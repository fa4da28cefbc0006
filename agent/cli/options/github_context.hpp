#pragma once

#include "agent/fetch/git/project.hpp"
#include "agent/workflow/workflow.hpp"

namespace stoker::cli {

// What stands in for the event that a server would have sent.
struct LocalEvent {
  std::string name;
  Value payload;  // Null to have one made up.
  StringMap inputs;
  std::string server_url;
};

// The `github` context, but for what the queue and the worker add.
Value github_context(const fetch::Project& project, const workflow::Workflow& workflow,
                     const LocalEvent& event);

}  // namespace stoker::cli
