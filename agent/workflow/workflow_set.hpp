#pragma once

#include <functional>
#include <map>
#include <set>

#include "agent/workflow/permissions.hpp"
#include "agent/workflow/submission.hpp"
#include "agent/workflow/workflow.hpp"

namespace stoker::workflow {

// A workflow together with the reusable workflows that it calls, at any depth.
class WorkflowSet {
 public:
  struct Member {
    WorkflowFile origin;
    Workflow workflow;
    // These take in the workflows that it calls.
    std::size_t least_jobs = 0;
    std::size_t levels = 1;
    Permissions asked_for;  // Of its caller.
  };

  // Given a reference of the form that WorkflowFile has. It may give nothing, to leave that call
  // unchecked.
  using Loader = std::function<Result<std::optional<WorkflowFile>>(const std::string& reference)>;

  static Result<WorkflowSet> load(const WorkflowFile& root, const Loader& loader);
  // Only what the chosen jobs call, and those that they need.
  static Result<WorkflowSet> load(const WorkflowFile& root, const Loader& loader,
                                  const ChosenJobs& chosen);
  // From what files() gave. Without `is_partial`, none may be missing.
  static Result<WorkflowSet> restore(const std::vector<WorkflowFile>& files,
                                     bool is_partial = false);

  [[nodiscard]] const Member& root() const { return members_.at(root_); }
  // Null if that was not loaded.
  [[nodiscard]] const Member* called_by(const Member& caller, const JobDefinition& job) const;
  [[nodiscard]] std::vector<WorkflowFile> files() const;

 private:
  Result<> add(const WorkflowFile& file, const Loader& loader, Strings& callers);
  Result<> add_job(Member& caller, const JobDefinition& job, const Loader& loader,
                   Strings& callers);
  // Null if the job calls nothing, or the loader gives nothing.
  Result<const Member*> add_call(const Member& caller, const JobDefinition& job,
                                 const Loader& loader, Strings& callers);
  // Adds the references of all that the chosen jobs call, as far as their callers are loaded.
  void collect_calls(const Member& caller, const std::string& id_prefix, const ChosenJobs& chosen,
                     std::set<std::string>& references, std::set<const Member*>& seen_whole) const;

  std::string root_;
  std::map<std::string, Member> members_;
};

}  // namespace stoker::workflow
