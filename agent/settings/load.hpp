#pragma once

#include <string>
#include <string_view>

#include "agent/settings/settings.hpp"
#include "common/result.hpp"

namespace stoker::settings {

// Such variables stand for options of `register` and `start`, and never reach a job.
inline constexpr std::string_view kRunnerInputPrefix = "ACTIONS_RUNNER_INPUT_";

// `flag` is the value of --dir, if there is one.
Path data_directory(std::string_view flag, const StringMap& environment);

struct Sources {
  Path directory;   // The runner's folder, with stoker.yml, .env and .path.
  StringMap flags;  // By the settings' names.
  StringMap environment;
  std::string registered_work_folder;  // Empty if no registration names one.
  Path base;  // Of the relative paths in flags and variables. Empty for the current folder.
};

// Each setting comes from its flag, else the environment, else stoker.yml, else its default.
Result<Settings> load(const Sources& sources);

}  // namespace stoker::settings
