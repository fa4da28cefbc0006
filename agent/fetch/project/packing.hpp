#pragma once

#include <set>

#include "agent/fetch/git/git.hpp"
#include "platform/files.hpp"

// Gives a snapshot objects of its own, so that it outlasts the user's "git gc", and shows a job
// nothing that its refs do not reach: a stash may hold ignored files.
namespace stoker::fetch {

struct PackingRequest {
  Path source;    // The user's git folder.
  Path snapshot;  // It gets the packs, and what says where its history ends.
  // Where packs of this project's history are kept for later snapshots, which link to them.
  Path history;
  std::set<std::string> committed;
  std::set<std::string> made_up;  // What only they reach is never kept there.
  bool is_durable = false;
};

// `git` sees the user's objects and the snapshot's.
Task<Result<>> pack_objects(Git git, const PackingRequest& request);

// For a command line that needs git's shell.
Task<Result<std::string>> ask_shell(Git git, std::string command);

}  // namespace stoker::fetch
