#pragma once

#include "agent/expression/value.hpp"
#include "agent/fetch/git/project.hpp"

// What it takes to find the workflows that an event triggers.
namespace stoker::cli {

// Those directly in it. It need not exist.
Result<std::vector<Path>> yaml_files_in(const Path& folder);
// Those of the project's .github, .gitea and .forgejo, as paths from `here`. None is an error.
Result<Strings> workflow_files(const Path& project_root, const Path& here);

// What differs between the project as it stands and the commit that the event's payload starts
// from, or else what its commits list. Nothing if the payload tells neither.
Task<std::optional<Strings>> changed_files(fetch::ProgramRunner& runner, Path project_root,
                                           Value payload);

}  // namespace stoker::cli
