#pragma once

#include "agent/fetch/tools/conda.hpp"
#include "agent/fetch/tools/environment_file.hpp"
#include "agent/worker/builtin/builtin_step.hpp"

// What the two conda actions share.
namespace stoker::worker {

// An empty name gives an empty one.
Result<fetch::EnvironmentFile> read_environment_file(const BuiltinStep& step,
                                                     const std::string& name);

// Each once, in order, and without the word "nodefaults".
Strings merge_channels(const std::vector<Strings>& lists);
// A folder's packages can change from job to job while the recipe stays the same.
std::string objection_to_channels(const BuiltinStep& step, const StringMap& inputs,
                                  const Strings& given);

// The environment that `recipe` and the rest of `file` describe, as ROOT/envs/NAME. pip finds the
// files that its requirements name in `pip_directory`.
Task<Result<Path>> provide_named_environment(const fetch::Context& context,
                                             fetch::CondaRecipe recipe,
                                             const fetch::EnvironmentFile& file,
                                             const Path& pip_directory, Path link);

// Makes it the active one in every later step, as `conda activate` would.
Task<Result<>> activate(BuiltinStep& step, const fetch::Context& context, const Path& prefix,
                        const std::string& name, const StringMap& variables);

struct ShellHooks {
  std::string posix;
  std::string powershell;
  // For a login shell, whose profile may have set PATH anew.
  std::vector<Path> folders;
  bool makes_login_shells_strict = false;
};

// Has later scripts read these first, which gives them the functions that `activate` needs.
Result<> install_shell_hooks(BuiltinStep& step, const Path& temp, const ShellHooks& hooks);

}  // namespace stoker::worker
