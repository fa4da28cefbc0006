#include "agent/cli/options/project_workflows.hpp"

#include "agent/cli/choice/workflow_sources.hpp"
#include "agent/fetch/git/git.hpp"
#include "platform/files.hpp"

namespace stoker::cli {
namespace {

std::optional<Strings> files_listed_in(const Value& commits) {
  Strings files;
  for (const auto& commit : commits.items()) {
    for (const auto* kind : {"added", "modified", "removed"}) {
      for (const auto& file : commit[kind].items()) files.push_back(file.to_string());
    }
  }
  return files.empty() ? std::nullopt : std::optional(files);
}

}  // namespace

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

Task<std::optional<Strings>> changed_files(fetch::ProgramRunner& runner, Path project_root,
                                           Value payload) {
  auto base = payload["pull_request"]["base"]["sha"].to_string();
  if (base.empty()) base = payload["before"].to_string();
  if (!fetch::is_commit_id(base)) co_return files_listed_in(payload["commits"]);
  fetch::Git git(runner, std::move(project_root));
  const auto tracked =
      co_await git.ask("diff", "--name-only", "--no-renames", "-z", "--merge-base", base);
  const auto added = co_await git.ask("ls-files", "--others", "--exclude-standard", "-z");
  if (!tracked || !added) co_return files_listed_in(payload["commits"]);
  Strings files;
  const auto names = *tracked + *added;
  for (const auto name : split(names, '\0')) {
    if (!name.empty()) files.emplace_back(name);
  }
  co_return files;
}

}  // namespace stoker::cli
