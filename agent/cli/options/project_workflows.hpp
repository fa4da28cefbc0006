#pragma once

#include "agent/fetch/git/project.hpp"

// What it takes to find the workflows that an event triggers.
namespace stoker::cli {

// Those directly in it. It need not exist.
Result<std::vector<Path>> yaml_files_in(const Path& folder);
// Those of the project's .github, .gitea and .forgejo, as paths from `here`. None is an error.
Result<Strings> workflow_files(const Path& project_root, const Path& here);

}  // namespace stoker::cli
