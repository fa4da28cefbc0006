#include "agent/job/workflow_identity.hpp"

namespace stoker {
namespace {

std::string own_workflow_ref(const Job& job) {
  const auto& github = job.contexts["github"];
  if (github["workflow_ref"].truthy()) return github["workflow_ref"].to_string();
  // Gitea names only the file, and not its folder.
  const auto* folder = contains(job.file, "/") ? "/" : "/.gitea/workflows/";
  return concat(github["repository"].to_string(), folder, job.file, "@", github["ref"].to_string());
}

}  // namespace

Object workflow_identity(const Job& job) {
  if (job.contexts["job"]["workflow_ref"].truthy()) return {};
  const auto& github = job.contexts["github"];
  const auto& own_commit = github[github["workflow_sha"].truthy() ? "workflow_sha" : "sha"];
  const auto workflow =
      job.called_workflow.value_or(CalledWorkflow{own_workflow_ref(job), own_commit.to_string()});
  // "owner/name/path@ref", which Gitea lets start with a server.
  std::string_view reference = workflow.reference;
  if (const auto url = split_once(reference, "://"))
    reference = split_once(url->after, "/").value_or(Halves()).after;
  const auto owner = split_once(reference.substr(0, reference.find('@')), "/").value_or(Halves());
  const auto name = split_once(owner.after, "/");
  if (!name || owner.before.empty()) return {};
  Object identity{{"workflow_ref", reference},
                  {"workflow_sha", workflow.commit},
                  {"workflow_repository", concat(owner.before, "/", name->before)},
                  {"workflow_file_path", name->after}};
  for (const auto& [key, value] : job.contexts["job"].members()) {
    if (value.truthy()) identity.erase(key);
  }
  return identity;
}

}  // namespace stoker
