#include "agent/cli/choice/workflow_sources.hpp"

#include <algorithm>

#include "agent/fetch/cache/notes.hpp"
#include "agent/job/step_names.hpp"
#include "agent/settings/runner_folder.hpp"
#include "common/text/unicode.hpp"

namespace stoker::cli {
namespace {

using workflow::WorkflowFile;
using Loaded = Result<std::optional<WorkflowFile>>;

constexpr std::uint64_t kMostFetchedBytes = std::uint64_t{32} * 1024 * 1024;

// Empty unless the file lies two levels below one of those.
Path forge_folder_of(const Path& file) {
  auto folder = platform::resolve(file).parent_path().parent_path();
  return std::ranges::count(kForgeFolders, folder.filename().string()) > 0 ? folder : Path();
}

// Where "./" points for a workflow's calls.
Path root_for_calls(const Path& file, const Path& project_root) {
  const auto folder = forge_folder_of(file);
  return folder.empty() ? project_root : folder.parent_path();
}

}  // namespace

Result<WorkflowFile> read_workflow_file(const std::string& name) {
  using workflow::Dialect;
  STOKER_LET(text, read_named_file(name));
  const auto folder = forge_folder_of(name);
  const bool is_githubs = folder.empty() || folder.filename() == ".github";
  return WorkflowFile{name, "", std::move(text), is_githubs ? Dialect::github : Dialect::gitea};
}

workflow::WorkflowSet::Loader local_loader(const WorkflowFile& caller, const Path& project_root) {
  return [file = caller.reference, dialect = caller.dialect,
          project_root](const std::string& reference) -> Loaded {
    if (!reference.starts_with("./")) return std::optional<WorkflowFile>();
    const auto root = root_for_calls(file, project_root);
    STOKER_LET(text, read_named_file((root / reference).lexically_normal()));
    return std::optional(WorkflowFile{reference, "", std::move(text), dialect});
  };
}

WorkflowSources::WorkflowSources(const Arguments& arguments, EventLoop& loop,
                                 fetch::ProgramRunner& runner, Path project_root,
                                 const fetch::Remote& server)
    : arguments_(arguments),
      loop_(loop),
      project_root_(std::move(project_root)),
      server_url_(server.server_url),
      remote_(runner, server.server_url, server.token) {}

workflow::WorkflowSet::Loader WorkflowSources::loader_for(const WorkflowFile& root) {
  return [this, local = local_loader(root, project_root_), caller = root.reference,
          dialect = root.dialect](const std::string& reference) -> Loaded {
    if (reference.starts_with("./")) {
      auto own = local(reference);
      if (auto* found = own && own->has_value() ? &**own : nullptr;
          found != nullptr && text_choice_)
        found->text = text_choice_(root_for_calls(caller, project_root_) / reference, found->text);
      return own;
    }
    STOKER_LET(address, parse_action_reference(reference));
    STOKER_LET(file, read(address));
    return std::optional(WorkflowFile{reference, file.commit, file.text, dialect});
  };
}

Result<WorkflowFile> WorkflowSources::read(const ActionReference& file) {
  const auto reference = file.text();
  if (const auto known = read_.find(reference); known != read_.end()) return known->second;
  if (const auto given = folder_for(overrides_, file)) {
    STOKER_LET(text, read_named_file((Path(given->folder) / given->path).lexically_normal()));
    // With the ref for a commit, the folder stands in for the workflow's "$/" actions too.
    return WorkflowFile{reference, file.ref, std::move(text)};
  }
  const auto fetched = fetch_or_recall(file);
  if (!fetched) return input_error(fetched.error().message, fetched.error().advice);
  return read_[reference] = {reference, fetched->commit, decode_text(fetched->bytes)};
}

Result<fetch::RemoteFile> WorkflowSources::fetch_or_recall(const ActionReference& file) {
  // Not the jobs' cache, which may be another account's.
  fetch::Cache cache(settings::RunnerFolder(directory_of(arguments_)).runs() / "fetched",
                     kMostFetchedBytes);
  StopToken never;
  const auto question = concat(server_url_, "/", file.text());
  if (overrides_.is_offline) {
    const auto note = loop_.run(fetch::recall(cache, question, never));
    const auto parts = split_once(note, "\n");
    if (!parts) return fetch::not_kept(file.text());
    return fetch::RemoteFile{std::string(parts->before), std::string(parts->after)};
  }
  // Whoever submits may not be able to read the settings.
  if (const auto all = settings_of(arguments_)) remote_.trust(all->worker.network.ca_file);
  STOKER_LET(fetched, loop_.run(remote_.read(file)));
  if (platform::make_private_directory(directory_of(arguments_))) {
    loop_.run(fetch::remember(cache, question, concat(fetched.commit, "\n", fetched.bytes), never));
    loop_.run(cache.close(never));
  }
  return std::move(fetched);
}

}  // namespace stoker::cli
