#pragma once

#include "agent/fetch/context.hpp"

namespace stoker::fetch {

// All that decides what an environment holds.
struct CondaRecipe {
  Strings channels{"conda-forge"};
  Strings specs;
  std::string explicit_list;  // The text of an @EXPLICIT file, in place of `specs`.
  std::string condarc;        // Its text.
  StringMap settings;         // By their names in a condarc, over that text.
  Strings pip_requirements;   // Only such as do not depend on the workspace.
};

// Makes an environment at `prefix` with micromamba, mamba or conda from PATH, or else with a
// micromamba that it downloads.
Task<Result<>> create_environment(const Context& context, const CondaRecipe& recipe,
                                  const Path& prefix);

// This job's own copy of the environment, which is solved only if no job has asked for it lately.
Task<Result<Path>> obtain_environment(const Context& context, const CondaRecipe& recipe,
                                      std::string_view name);

// An empty version is any.
Task<Result<Path>> provide_micromamba(const Context& context, std::string version);

// Runs an environment's pip on the lines of a requirements file, in `directory`.
Task<Result<>> install_with_pip(const Context& context, const Path& prefix,
                                const Strings& requirements, const Path& directory);

// As conda spells this machine's: "linux-64".
std::string conda_platform();
// Where an environment has its programs, in the order of PATH.
std::vector<Path> program_folders_of(const Path& prefix);
std::optional<Path> find_in_environment(const Path& prefix, std::string_view program);

}  // namespace stoker::fetch
