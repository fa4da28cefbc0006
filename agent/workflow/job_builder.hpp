#pragma once

#include "agent/workflow/workflow_set.hpp"

namespace stoker::workflow {

// A job's definition with all that the planner has settled about one instance of it.
struct JobInstance {
  const WorkflowSet::Member* owner = nullptr;
  const JobDefinition* definition = nullptr;
  bool is_called = false;
  std::string name;
  Value contexts;  // github, inputs, vars, needs, strategy and matrix.
  Value secrets;
  Duration timeout{};
  Strings labels;     // Of `runs-on`.
  std::string image;  // What the submission gives one of those.
};

Job build_job(const JobInstance& instance, const Submission& submission);

}  // namespace stoker::workflow
