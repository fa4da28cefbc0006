#pragma once

#include "agent/fetch/context.hpp"

namespace stoker::fetch {

// A tool of stoker's own choosing, such as Python or conda itself.
struct CondaRecipe {
  Strings channels{"conda-forge"};
  Strings specs;
  StringMap settings;  // By their names in a condarc.
};

// Makes an environment at `prefix` with micromamba, mamba or conda from PATH, or else with a
// micromamba that it downloads.
Task<Result<>> create_environment(const Context& context, const CondaRecipe& recipe,
                                  const Path& prefix);

// This job's own copy of the environment, which is solved only if no job has asked for it lately.
Task<Result<Path>> obtain_environment(const Context& context, const CondaRecipe& recipe,
                                      std::string_view name);

// A folder of this job's own, for environments.
Task<Result<Path>> obtain_empty_root(const Context& context, std::string_view name);

// An empty version is any.
Task<Result<Path>> provide_micromamba(const Context& context, std::string version);

// Linux takes a space in a #! line for the end of the path, and installers mend only some scripts.
Result<> mend_python_scripts(const Path& prefix);

// As conda spells this machine's: "linux-64".
std::string conda_platform();
// Where an environment has its programs, in the order of PATH.
std::vector<Path> program_folders_of(const Path& prefix);
std::optional<Path> find_in_environment(const Path& prefix, std::string_view program);

}  // namespace stoker::fetch
