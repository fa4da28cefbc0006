#include "agent/workflow/workflow_set.hpp"

#include <algorithm>

#include "agent/job/action_reference.hpp"
#include "agent/workflow/call_arguments.hpp"

namespace stoker::workflow {
namespace {

// GitHub's limits.
constexpr std::size_t kDeepestCall = 10;
constexpr std::size_t kMostWorkflows = 50;

// In a workflow from another repository, "./" and "$/" mean that repository.
std::string reference_of(const WorkflowFile& caller, const JobDefinition& job) {
  auto uses = job.called().text();
  if (uses.starts_with("$/")) uses.front() = '.';
  auto from = parse_action_reference(caller.reference);
  if (!uses.starts_with("./") || !from || from->kind != ActionReference::Kind::repository)
    return uses;
  from->path = uses.substr(2);
  return from->text();
}

}  // namespace

Result<WorkflowSet> WorkflowSet::load(const WorkflowFile& root, const Loader& loader) {
  WorkflowSet set;
  set.root_ = root.reference;
  Strings callers;
  STOKER_TRY(set.add(root, loader, callers));
  return set;
}

Result<WorkflowSet> WorkflowSet::restore(const std::vector<WorkflowFile>& files) {
  if (files.empty()) return input_error("the submission holds no workflow");
  return load(files.front(),
              [&](const std::string& reference) -> Result<std::optional<WorkflowFile>> {
                const auto found = std::ranges::find(files, reference, &WorkflowFile::reference);
                if (found == files.end())
                  return input_error(concat("the submission lacks ", reference));
                return std::optional(*found);
              });
}

Result<> WorkflowSet::add(const WorkflowFile& file, const Loader& loader, Strings& callers) {
  const auto name = file.reference.substr(file.reference.starts_with("./") ? 2 : 0);
  STOKER_LET(workflow, read_workflow(file.text, name, file.dialect));
  const auto& member =
      members_.emplace(file.reference, Member{file, std::move(workflow)}).first->second;
  callers.push_back(file.reference);
  for (const auto& job : member.workflow.jobs) {
    if (!job.called()) continue;
    if (const auto added = add_call(member, job, loader, callers); !added) {
      const auto& error = added.error();
      return error.file.empty() ? member.workflow.locate(error.at(job.called().position)) : error;
    }
  }
  callers.pop_back();
  return success();
}

Result<> WorkflowSet::add_call(const Member& caller, const JobDefinition& job, const Loader& loader,
                               Strings& callers) {
  const auto reference = reference_of(caller.origin, job);
  if (std::ranges::find(callers, reference) != callers.end()) {
    return input_error(
        concat("workflows call each other in a cycle: ", join(callers, " > "), " > ", reference),
        "Remove one of the calls.");
  }
  if (!members_.contains(reference)) {
    if (callers.size() >= kDeepestCall || members_.size() > kMostWorkflows) {
      return input_error(concat("a workflow may call at most ", kMostWorkflows, " others, ",
                                kDeepestCall, " levels deep"),
                         "Merge some of them.");
    }
    STOKER_LET(file, loader(reference));
    if (!file) return success();
    STOKER_TRY(add(*file, loader, callers));
  }
  return check_arguments(job, members_.at(reference).workflow);
}

const WorkflowSet::Member& WorkflowSet::called_by(const Member& caller,
                                                  const JobDefinition& job) const {
  return members_.at(reference_of(caller.origin, job));
}

std::vector<WorkflowFile> WorkflowSet::files() const {
  std::vector<WorkflowFile> files{root().origin};
  for (const auto& [reference, member] : members_) {
    if (reference != root_) files.push_back(member.origin);
  }
  return files;
}

}  // namespace stoker::workflow
