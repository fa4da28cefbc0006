#pragma once

#include "agent/workflow/progress.hpp"

namespace stoker::workflow {

// One use of a workflow: the submitted one, or a call.
struct Frame {
  const WorkflowSet::Member* member = nullptr;
  std::string key_prefix;
  std::string id_prefix;
  std::string name_prefix;
  Object contexts;  // github, inputs and vars.
  Value secrets;
  std::optional<Claim> claim;
  Strings groups;  // Those of its own claim and of its callers'.

  // For a job of this frame that calls `called`, and that has the claim `own`.
  [[nodiscard]] Result<Frame> call(const WorkflowSet::Member& called, const PlannedJob& job,
                                   const std::optional<Claim>& own) const;
  // Sets `claim` from the workflow's `concurrency`.
  Result<> evaluate_claim();
  // Nothing if `written` is absent, or on Gitea if its group comes out empty.
  [[nodiscard]] Result<std::optional<Claim>> claim_of(const Template& written, std::string key,
                                                      const Object& seen) const;
  // The workflow's outputs, given its `jobs` context.
  [[nodiscard]] Result<Object> outputs(Object jobs) const;
};

}  // namespace stoker::workflow
