#pragma once

#include "agent/fetch/program_runner.hpp"

namespace stoker::fetch {

// The code that the user stands in, whether or not it is a git repository.
struct Project {
  Path root;
  std::string repository;  // "owner/name", from the remote "origin" or else the folder's name.
  std::string ref;         // Empty if HEAD is on no branch.
  std::string commit;      // Empty if there is none.
};

// The top of the git repository that holds `directory`, or else that folder itself.
Path project_root(const Path& directory);

Task<Project> describe_project(ProgramRunner& runner, Path directory);

}  // namespace stoker::fetch
