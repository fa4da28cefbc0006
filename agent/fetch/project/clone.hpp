#pragma once

#include <map>

#include "agent/fetch/git/git.hpp"
#include "agent/fetch/git/project.hpp"

// What the user's repository says of itself and of its server. It is only read.
namespace stoker::fetch {

using RefMap = std::map<std::string, std::string>;  // Whole names, and the ids that they have.

struct Clone {
  // By the server's names: origin's branches, or the clone's own if it knows none, and the tags.
  RefMap served;
  RefMap tagged_commits;  // For the tags that are annotated.
  RefMap own_branches;
  bool knows_origin = false;
  std::string default_branch;  // A whole name, as are those below.
  // HEAD's branch, also during a rebase. Else a tag or a branch that is at HEAD, or one made up.
  std::string current_ref;

  // Empty if it is not served.
  [[nodiscard]] std::string commit_of(const std::string& ref) const;
  // Empty if there is none.
  [[nodiscard]] std::string tag_at(std::string_view commit) const;
};

inline constexpr const char* kRefListFormat =
    "--format=%(refname) %(objectname) %(*objectname) %(symref)";

// From what for-each-ref prints in that format.
Clone parse_clone(const Project& project, std::string_view listing);
Task<Result<Clone>> read_clone(ProgramRunner& runner, Project project);

struct Commit {
  struct Person {
    std::string name;
    std::string email;
  };

  std::string id;
  std::string tree;
  Strings parents;
  Person author;
  Person committer;
  std::string time;  // Such as "2026-01-02T03:04:05+01:00".
  std::string message;
};

// Newest first, for arguments of "git log".
Task<Result<std::vector<Commit>>> read_commits(Git& git, Strings selection);

// Where the objects of the project are, which a linked worktree shares with others.
Path common_git_folder_of(const Path& root);

}  // namespace stoker::fetch
