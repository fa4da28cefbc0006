#pragma once

#include "agent/worker/builtin/shell_profiles.hpp"

// The condarc and the profiles that setup-miniconda leaves.
namespace stoker::worker {

struct CondaBase {
  Path folder;
  bool is_stokers = false;             // And not the machine's.
  bool activates_in_conda_sh = false;  // Never where that would outlast the job.
};

bool names_base(std::string_view environment);
bool asks_for_miniforge(const StringMap& inputs);
Strings channels_in(const StringMap& inputs);

// The environment goes into `root`/envs. Gives the variables that conda needs to find the result.
Result<StringMap> configure_conda(BuiltinStep& step, const ShellProfiles& profiles,
                                  const CondaBase& base, const StringMap& inputs,
                                  const Strings& channels_of_file, const Path& root);

// Has each login shell activate the environment.
Result<> initialize_conda(ShellProfiles& profiles, const CondaBase& base, const StringMap& inputs);

}  // namespace stoker::worker
