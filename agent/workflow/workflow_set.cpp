#include "agent/workflow/workflow_set.hpp"

#include <algorithm>
#include <utility>

#include "agent/job/action_reference.hpp"
#include "agent/workflow/call_arguments.hpp"
#include "agent/workflow/matrix.hpp"

namespace stoker::workflow {
namespace {

// GitHub's limits.
constexpr std::size_t kDeepestCall = 10;
constexpr std::size_t kMostWorkflows = 50;

Error too_many_calls() {
  return input_error(concat("a workflow may call at most ", kMostWorkflows, " others, ",
                            kDeepestCall, " levels deep"),
                     "Merge some of them.");
}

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

Result<WorkflowSet> WorkflowSet::load(const WorkflowFile& root, const Loader& loader,
                                      const ChosenJobs& chosen) {
  if (chosen.empty()) return load(root, loader);
  // What is wanted of a called workflow shows only once it is read, so each round goes one deeper.
  std::set<std::string> wanted;
  const Loader sparing = [&](const std::string& reference) -> Result<std::optional<WorkflowFile>> {
    if (wanted.contains(reference)) return loader(reference);
    return std::optional<WorkflowFile>();
  };
  while (true) {
    STOKER_LET(set, load(root, sparing));
    const auto before = wanted.size();
    std::set<const Member*> seen_whole;
    set.collect_calls(set.root(), "", chosen, wanted, seen_whole);
    if (wanted.size() == before) return std::move(set);
  }
}

void WorkflowSet::collect_calls(const Member& caller, const std::string& id_prefix,
                                const ChosenJobs& chosen, std::set<std::string>& references,
                                std::set<const Member*>& seen_whole) const {
  if (chosen.empty() && !seen_whole.insert(&caller).second) return;
  const auto taken = jobs_taken(caller.workflow, id_prefix, chosen);
  for (const auto& job : caller.workflow.jobs) {
    if (!job.called() || !taken.contains(job.id)) continue;
    references.insert(reference_of(caller.origin, job));
    const auto* called = called_by(caller, job);
    if (called == nullptr) continue;
    const auto id = id_prefix + job.id;
    const auto& parts = taken.at(job.id);
    const bool is_whole = std::ranges::count(parts, id, &ChosenJob::id) > 0;
    collect_calls(*called, id + "/", is_whole ? ChosenJobs() : parts, references, seen_whole);
  }
}

Result<WorkflowSet> WorkflowSet::restore(const std::vector<WorkflowFile>& files, bool is_partial) {
  if (files.empty()) return input_error("the submission holds no workflow");
  return load(files.front(),
              [&](const std::string& reference) -> Result<std::optional<WorkflowFile>> {
                const auto found = std::ranges::find(files, reference, &WorkflowFile::reference);
                if (found != files.end()) return std::optional(*found);
                if (is_partial) return std::optional<WorkflowFile>();
                return input_error(concat("the submission lacks ", reference));
              });
}

Result<> WorkflowSet::add(const WorkflowFile& file, const Loader& loader, Strings& callers) {
  const auto name = file.reference.substr(file.reference.starts_with("./") ? 2 : 0);
  STOKER_LET(workflow, read_workflow(file.text, name, file.dialect));
  auto& member = members_.emplace(file.reference, Member{file, std::move(workflow)}).first->second;
  callers.push_back(file.reference);
  for (const auto& job : member.workflow.jobs) {
    if (const auto added = add_job(member, job, loader, callers); !added) {
      const auto& error = added.error();
      return error.file.empty() ? member.workflow.locate(
                                      error.at((job.called() ? job.called() : job.body).position))
                                : error;
    }
  }
  callers.pop_back();
  return success();
}

Result<> WorkflowSet::add_job(Member& caller, const JobDefinition& job, const Loader& loader,
                              Strings& callers) {
  const auto& for_all = caller.workflow.document["permissions"];
  const auto& written = job.body["permissions"] ? job.body["permissions"] : for_all;
  const Permissions permissions(written);
  caller.asked_for.add(Permissions(for_all));
  caller.asked_for.add(permissions);

  STOKER_LET(called, add_call(caller, job, loader, callers));
  caller.least_jobs += job.least_rows * (called != nullptr ? called->least_jobs : 1);
  if (caller.least_jobs > kMostJobsInRun && job.dialect == Dialect::github)
    return too_many_jobs_in_run();
  if (called == nullptr) return success();
  caller.levels = std::max(caller.levels, called->levels + 1);
  if (caller.levels > kDeepestCall) return too_many_calls();
  if (written && job.dialect == Dialect::github)
    STOKER_TRY(called->asked_for.check_within(permissions));
  caller.asked_for.add(called->asked_for);
  return check_arguments(job, called->workflow);
}

Result<const WorkflowSet::Member*> WorkflowSet::add_call(const Member& caller,
                                                         const JobDefinition& job,
                                                         const Loader& loader, Strings& callers) {
  constexpr const Member* kNone = nullptr;
  if (!job.called()) return kNone;
  const auto reference = reference_of(caller.origin, job);
  if (std::ranges::find(callers, reference) != callers.end()) {
    return input_error(
        concat("workflows call each other in a cycle: ", join(callers, " > "), " > ", reference),
        "Remove one of the calls.");
  }
  if (!members_.contains(reference)) {
    if (callers.size() >= kDeepestCall || members_.size() > kMostWorkflows) return too_many_calls();
    STOKER_LET(file, loader(reference));
    if (!file) return kNone;
    STOKER_TRY(add(*file, loader, callers));
  }
  return &std::as_const(members_).at(reference);
}

const WorkflowSet::Member* WorkflowSet::called_by(const Member& caller,
                                                  const JobDefinition& job) const {
  const auto found = members_.find(reference_of(caller.origin, job));
  return found == members_.end() ? nullptr : &found->second;
}

std::vector<WorkflowFile> WorkflowSet::files() const {
  std::vector<WorkflowFile> files{root().origin};
  for (const auto& [reference, member] : members_) {
    if (reference != root_) files.push_back(member.origin);
  }
  return files;
}

}  // namespace stoker::workflow
