#include "agent/cli/options/project_workflows.hpp"

#include "agent/cli/choice/workflow_sources.hpp"
#include "platform/files.hpp"

namespace stoker::cli {

Result<std::vector<Path>> yaml_files_in(const Path& folder) {
  if (!platform::is_folder(folder)) return std::vector<Path>();
  STOKER_LET(entries, platform::list_directory(folder));
  std::erase_if(entries, [](const Path& entry) {
    return (entry.extension() != ".yml" && entry.extension() != ".yaml") ||
           !platform::is_file(entry);
  });
  return std::move(entries);
}

Result<Strings> workflow_files(const Path& project_root, const Path& here) {
  Strings files;
  for (const auto forge : kForgeFolders) {
    STOKER_LET(found, yaml_files_in(project_root / forge / "workflows"));
    for (const auto& file : found) files.push_back(file.lexically_proximate(here).generic_string());
  }
  if (!files.empty()) return files;
  return input_error(
      concat("there is no workflow in ", (project_root / ".github" / "workflows").string(),
             ", nor in .gitea or .forgejo"),
      "Name one: stoker run FILE.");
}

}  // namespace stoker::cli
