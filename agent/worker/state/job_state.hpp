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
  std::size_t bytes_kept_for_values = 0;  // From command files, and composite actions' outputs.
  bool failed = false;
};

// Each folder once, where it comes first.
Strings with_folders_first(const Strings& added, const Strings& earlier);

}  // namespace stoker::worker
