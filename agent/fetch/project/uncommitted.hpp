#pragma once

#include "agent/fetch/git/git.hpp"

namespace stoker::fetch {

// What "git add --all" would do to the index, less private paths. A repository that lies inside
// the project, and is no submodule, counts by its files. Paths are as git writes them.
struct Uncommitted {
  bool is_any = false;  // Also if all of it is staged.
  Strings added;
  Strings removed;
  Strings submodules;  // Those that have changed, and are checked out.
  Strings inner_repositories;
  Strings warnings;
};

// `git` is for `root`. Without `looks_into_submodules`, only a move of one's HEAD is a change.
Task<Result<Uncommitted>> list_uncommitted(ProgramRunner& runner, Git& git, const Path& root,
                                           const Strings& private_paths,
                                           bool looks_into_submodules);

}  // namespace stoker::fetch
