#pragma once

#include <map>
#include <memory>
#include <set>

#include "agent/executor/environment.hpp"

namespace stoker::worker {

class ProblemMatcher;
using Matchers = std::vector<std::shared_ptr<ProblemMatcher>>;

// What one step leaves for the next. A copy keeps it.
struct JobState {
  Environment environment;  // Workflow and job `env`, and what was written to GITHUB_ENV.
  Strings added_paths;      // Newest first.
  Matchers matchers;
  std::string default_shell;
  std::string default_directory;
  // Both by the path of step ids that leads to an action.
  std::set<std::string> begun_actions;
  std::map<std::string, StringMap> action_states;
  // By a script's extension: a file that the script reads first.
  StringMap shell_hooks;
  std::size_t bytes_kept_for_commands = 0;
  bool failed = false;

  void add_path(std::string_view folder) {
    std::erase(added_paths, folder);
    added_paths.emplace(added_paths.begin(), folder);
  }
};

}  // namespace stoker::worker
